"""TPC-H's line items from a CSV file into each platform, from PostgreSQL into another, and an increment of them."""

import argparse
import shutil
import tempfile
from pathlib import Path

from harness import ROOT, TUTTI, Command, by_hand, call, duck, race, server, show, url, write_job

PROBE = "SELECT count(*), sum(length(l_comment)) FROM t"
FILE = {"id": "src", "type": "LOCAL_FILE", "path": "lineitem.csv"}
SOURCE = {"id": "src", "type": "DATABASE_SOURCE", "connection": "src", "table": "lineitem"}
TARGET = {"id": "dst", "type": "DATABASE_TARGET", "from": ["src"], "table": "t"}
KEYS = ["l_orderkey", "l_linenumber"]
CHANGES = 60_000


def through_scanner(sql: str, **attached: str) -> Command:
    return ["python", ROOT / "benches/scanner_peer.py", sql, *(f"{name}={address}" for name, address in attached.items())]


class Bench:
    def __init__(self, folder: Path, scale: str) -> None:
        self.folder = folder
        self.run(TUTTI, "init")
        self.run("tpchgen-cli", "parquet", "-s", scale, "--tables", "lineitem", "--output-dir", ".")
        rows = duck().read_parquet(str(folder / "lineitem.parquet"))
        rows.write_csv(str(folder / "lineitem.csv"))
        self.columns = ", ".join(f"{name} {kind}" for name, kind in zip(rows.columns, rows.types))
        self.expected = ",".join(map(str, rows.query("t", PROBE).fetchone()))

    def run(self, *command: object) -> str:
        return call(*command, folder=self.folder)

    def job(self, *steps: dict[str, object]) -> Command:
        return [TUTTI, "run", write_job(self.folder, "job", list(steps))]

    def into_server(self, title: str, address: str, commands: dict[str, Command]) -> None:
        self.run(TUTTI, "connection", "add", "dst", address, "--replace")
        started = []

        def check_and_drop(name: str = "") -> None:
            if started:
                assert self.run(TUTTI, "query", "dst", PROBE, "--format", "csv").split()[1] == self.expected, started[-1]
                self.run(TUTTI, "query", "dst", "DROP TABLE t")
            started.append(name)

        show(title, race(self.folder, commands, check_and_drop))
        check_and_drop()

    def duckdb(self) -> None:
        files = {"tutti": "warehouse.duckdb", "read_csv": "peer.duckdb"}
        commands = {"tutti": self.job(FILE, TARGET), "read_csv": by_hand("peer.duckdb", "CREATE TABLE t AS FROM 'lineitem.csv'")}
        show("CSV to DuckDB", race(self.folder, commands, lambda name: (self.folder / files[name]).unlink(missing_ok=True)))
        (self.folder / "warehouse.duckdb").unlink()

    def postgres(self) -> None:
        with server("postgres", options="") as port:
            address = url("postgres", port)
            peer = through_scanner("CREATE TABLE dst.t AS FROM 'lineitem.csv'", dst=address)
            self.into_server("CSV to PostgreSQL", address, {"tutti": self.job(FILE, {**TARGET, "connection": "dst"}), "extension": peer})

    def clickhouse(self) -> None:
        """The peer is given the types, and told not to trim text."""
        with server("clickhouse") as port:
            create = f"CREATE TABLE t ({self.columns}) ENGINE = MergeTree ORDER BY tuple()"
            insert = "input_format_csv_trim_whitespaces=0&query=INSERT+INTO+t+FORMAT+CSVWithNames"
            send = f'curl -sf "$0" -d "$1" && curl -sf -X POST "$0/?{insert}" -H Expect: -T - < lineitem.csv'
            peer = ["sh", "-c", send, f"http://127.0.0.1:{port}", create]
            self.into_server("CSV to ClickHouse", url("clickhouse", port), {"tutti": self.job(FILE, {**TARGET, "connection": "dst"}), "curl": peer})

    def fill(self, address: str) -> None:
        self.psql(address, f"CREATE TABLE lineitem ({self.columns})", r"\copy lineitem FROM lineitem.csv CSV HEADER",
                  f"ALTER TABLE lineitem ADD PRIMARY KEY ({', '.join(KEYS)})", "VACUUM (FREEZE, ANALYZE)", "CHECKPOINT")
        self.run(TUTTI, "connection", "add", "src", address, "--replace")

    def psql(self, address: str, *statements: str) -> None:
        self.run("psql", address, "-v", "ON_ERROR_STOP=1", *(f"--command={statement}" for statement in statements))

    def between(self) -> None:
        with server("postgres", options="") as first, server("postgres", options="") as second:
            source, target = url("postgres", first), url("postgres", second)
            self.fill(source)
            pipe = 'psql "$0" -c "COPY lineitem TO STDOUT" | psql "$1" -c "$2" -c "COPY t FROM STDIN"'
            self.into_server("PostgreSQL to PostgreSQL", target, {
                "tutti": self.job(SOURCE, {**TARGET, "connection": "dst"}),
                "extension": through_scanner("CREATE TABLE dst.t AS FROM src.lineitem", src=source, dst=target),
                "psql": ["sh", "-c", pipe, source, target, f"CREATE TABLE t ({self.columns})"]})

    def increment(self) -> None:
        """The same number of changes at any scale, spread over the whole table."""
        with server("postgres", options="") as port:
            source, project, first = url("postgres", port), self.folder / "project", self.folder / "first"
            self.fill(source)
            self.psql(source, "ALTER TABLE lineitem ADD version serial", "CREATE INDEX ON lineitem (version)", "VACUUM ANALYZE")
            first.mkdir()
            call(TUTTI, "init", folder=first)
            call(TUTTI, "connection", "add", "src", source, folder=first)
            job = write_job(first, "job", [{**SOURCE, "delta_column": "version"}, {**TARGET, "keys": KEYS}])
            call(TUTTI, "run", job, folder=first)
            every = int(self.expected.split(",")[0]) // CHANGES
            self.psql(source, f"UPDATE lineitem SET l_tax = l_tax + 1, version = DEFAULT WHERE version % {every} = 0", "VACUUM ANALYZE")
            merge = f"""ATTACH 'project/warehouse.duckdb' AS w; SET VARIABLE mark = (SELECT max(version) FROM w.t);
                MERGE INTO w.t USING (FROM postgres_query('src', 'SELECT * FROM lineitem WHERE version >= ' || getvariable('mark')))
                USING ({', '.join(KEYS)}) WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT"""

            def restore(_name: str) -> None:
                shutil.rmtree(project, ignore_errors=True)
                shutil.copytree(first, project)
                self.run("sync")

            commands = {"tutti": [TUTTI, "--project", project, "run", project / job], "merge": through_scanner(merge, src=source)}
            show(f"{CHANGES:,} changes", race(self.folder, commands, restore))


WORKS = ["duckdb", "postgres", "clickhouse", "between", "increment"]
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("works", nargs="*", default=WORKS)
parser.add_argument("--scale", default="0.3", help="1 is 6 million line items")
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as temporary:
    bench = Bench(Path(temporary), arguments.scale)
    for work in arguments.works:
        getattr(bench, work)()
