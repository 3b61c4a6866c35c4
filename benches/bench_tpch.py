"""The jobs in examples/tpch beside the same queries in SQL, on each engine. Both replace a table with the result."""

import argparse
import contextlib
import os
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

from harness import ROOT, TUTTI, Command, by_hand, call, race, show

EXAMPLES = ROOT / "examples/tpch"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def server(engine: str) -> Iterator[int]:
    if engine == "duckdb":
        yield 0
        return
    port, options = free_port(), "-c shared_buffers=2GB -c work_mem=64MB -c max_wal_size=8GB -c autovacuum=off"
    command = [ROOT / "tests/servers" / engine, tempfile.mkdtemp(), str(port), str(free_port())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, "POSTGRES_OPTIONS": options}) as process:
        assert process.stdout.readline() == b"ready\n"
        yield port


def native(engine: str, port: int, sql: str) -> Command:
    if engine == "postgres":
        return ["psql", f"postgres://postgres@127.0.0.1:{port}?sslmode=disable", "-c", f"DROP TABLE IF EXISTS tpch.hand; CREATE TABLE tpch.hand AS {sql}"]
    if engine == "clickhouse":
        statement = f"CREATE OR REPLACE TABLE tpch.hand ENGINE = MergeTree ORDER BY tuple() AS {sql}"
        return ["curl", "-sS", "--fail-with-body", f"http://127.0.0.1:{port}/?wait_end_of_query=1", "--data-binary", statement]
    return by_hand("warehouse.duckdb", f"CREATE OR REPLACE TABLE tpch.hand AS {sql}")


def measure(folder: Path, engine: str, port: int) -> None:
    connection = "local" if engine == "duckdb" else engine
    if port:
        url = f"postgres://postgres@127.0.0.1:{port}?sslmode=disable" if engine == "postgres" else f"clickhouse://127.0.0.1:{port}"
        call(TUTTI, "connection", "add", engine, url, folder=folder)
    call(TUTTI, "run", EXAMPLES / "load.job.yaml", "--on", connection, folder=folder)
    for number in (1, 3, 5, 6, 10):
        job = [TUTTI, "run", EXAMPLES / f"q{number}.job.yaml", "--on", connection]
        show(f"{engine} Q{number}", race(folder, {"tutti": job, "sql": native(engine, port, (EXAMPLES / f"q{number}.sql").read_text())}))


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="*", default=["duckdb", "postgres", "clickhouse"])
    parser.add_argument("--scale", default="1", help="1 is 6 million line items")
    arguments = parser.parse_args()
    call(TUTTI, "init", folder=folder)
    call("tpchgen-cli", "parquet", "-s", arguments.scale, "--tables", "lineitem,orders,customer,supplier,nation,region", "--output-dir", "data", folder=folder)
    for engine in arguments.engines:
        with server(engine) as port:
            measure(folder, engine, port)


with tempfile.TemporaryDirectory() as temporary:
    main(Path(temporary))
