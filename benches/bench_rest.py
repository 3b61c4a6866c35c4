"""200,000 rows of a web API into DuckDB, in pages of 1,000, beside dlt's REST source. Then ten times the rows, for memory."""

import json
import os
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from harness import TUTTI, call, race, show, write_job

PAGE_ROWS = 1_000
DLT = """
import dlt, sys
from dlt.sources.rest_api import rest_api_source
source = rest_api_source({"client": {"base_url": sys.argv[1]}, "resources": [{"name": "things", "endpoint": {"path": "things?pages=200"}}]})
dlt.pipeline("things", pipelines_dir="pipelines", destination=dlt.destinations.duckdb("dlt.duckdb"), dataset_name="raw").run(source, write_disposition="replace")
"""


def thing(n: int) -> dict[str, object]:
    return {"id": n, "name": f"Thing number {n}", "price": n % 9973 / 100, "active": n % 3 == 0, "city": f"City {n % 500}",
            "updated": f"2024-{1 + n % 12:02}-{1 + n % 28:02}T10:{n % 60:02}:00Z"}


# They are made beforehand, so that the server takes little of the two cores.
PAGES = [json.dumps([thing(n) for n in range(page * PAGE_ROWS, (page + 1) * PAGE_ROWS)]).encode() for page in range(2_000)]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        query = parse_qs(urlsplit(self.path).query)
        page, pages = int(query.get("page", ["0"])[0]), int(query["pages"][0])
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(PAGES[page])))
        if page + 1 < pages:
            self.send_header("Link", f'<{URL}/things?pages={pages}&page={page + 1}>; rel="next"')
        self.end_headers()
        self.wfile.write(PAGES[page])

    def log_message(self, *_: object) -> None:
        pass


os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
with tempfile.TemporaryDirectory() as temporary, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
    folder, URL = Path(temporary), f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    call(TUTTI, "init", folder=folder)
    call(TUTTI, "connection", "add", "api", URL, folder=folder)
    for pages in (200, 2_000):
        job = write_job(folder, "rest", [
            {"id": "things", "type": "REST", "connection": "api", "path": "/things", "query": {"pages": pages}},
            {"id": "load", "type": "DATABASE_TARGET", "from": ["things"], "table": "things", "truncate": True}])
        commands = {"tutti": [TUTTI, "run", job]} | ({"dlt": ["python", "-c", DLT, URL]} if pages == 200 else {})
        show(f"{pages * PAGE_ROWS:,} rows", race(folder, commands))
        assert str(pages * PAGE_ROWS) in call(TUTTI, "--format", "csv", "query", "local", "SELECT count(DISTINCT id) FROM things", folder=folder)
