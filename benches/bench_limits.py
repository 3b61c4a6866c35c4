"""Inputs of extreme shapes: the time and the peak memory of one load of each, and how long a stop takes."""

import argparse
import json
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from harness import TUTTI, by_hand, call, race, server, show, url, write_job

WRITE = {"id": "write", "type": "TABLE", "from": ["read"], "table": "t", "construct": "create", "truncate": True}


def measure(folder: Path, title: str, steps: list[dict[str, object]], peers: dict[str, list[object]] | None = None) -> None:
    command = [TUTTI, "run", write_job(folder, "job", steps)]
    results = race(folder, {"tutti": command, **(peers or {})})
    show(title, results)
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as run:
        time.sleep(results["tutti"].seconds / 2)
        began = time.perf_counter()
        run.send_signal(signal.SIGINT)
    print(f"{'':28} a stop takes {time.perf_counter() - began:.2f} s", flush=True)


def tables(folder: Path, address: str, count: int) -> None:
    creates = [f"CREATE TABLE many.t{n} AS SELECT n AS id, 'Row ' || n AS name, now() AS seen FROM generate_series(1, 10) n;" for n in range(count)]
    (folder / "tables.sql").write_text("\n".join(["CREATE SCHEMA many;", *creates]))
    call("psql", address, "-qf", "tables.sql", folder=folder)
    measure(folder, f"{count:,} tables", [{"id": "all", "type": "SCHEMA_LOADER", "connection": "pg", "schema": "many"}])


def long_rows(folder: Path, address: str, count: int) -> None:
    text = "(SELECT string_agg(md5(k::text), '') FROM generate_series(1, 32768) k)"
    call("psql", address, "-c", f"CREATE TABLE long AS SELECT n AS id, n || {text} AS text FROM generate_series(1, {count}) n", folder=folder)
    read = {"id": "read", "type": "DATABASE_SOURCE", "connection": "pg", "table": "long"}
    measure(folder, f"{count:,} rows of 1 MB", [read, {"id": "write", "type": "DATABASE_TARGET", "from": ["read"], "table": "t", "truncate": True}])


def wide(folder: Path, _address: str, _count: int) -> None:
    with open(folder / "wide.csv", "w") as file:
        print(*(f"c{column}" for column in range(2_000)), sep=",", file=file)
        for row in range(20_000):
            print(*((row * 31 + column) % 997 for column in range(2_000)), sep=",", file=file)
    peer = by_hand("peer.duckdb", "CREATE OR REPLACE TABLE t AS FROM read_csv('wide.csv')")
    measure(folder, "2,000 columns", [{"id": "read", "type": "LOCAL_FILE", "path": "wide.csv"}, WRITE], {"duckdb": peer})


def keys(folder: Path, _address: str, _count: int) -> None:
    (folder / "keys.jsonl").write_text("".join(json.dumps({f"k{row % 5_000}": 1}) + "\n" for row in range(50_000)))
    began = time.perf_counter()
    job = write_job(folder, "job", [{"id": "read", "type": "LOCAL_FILE", "path": "keys.jsonl"}, WRITE])
    said = subprocess.run([TUTTI, "run", job], cwd=folder, capture_output=True, text=True).stderr
    print(f"{'5,000 keys':28} {time.perf_counter() - began:.2f} s: {said.strip()}")


WORKS = {"tables": tables, "long": long_rows, "wide": wide, "keys": keys}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("works", nargs="*", default=list(WORKS))
parser.add_argument("--count", type=int, default=1_000, help="of the tables, or of the long rows")
arguments = parser.parse_args()
with server("postgres") as port:
    for work in arguments.works:
        with tempfile.TemporaryDirectory() as temporary:
            call(TUTTI, "init", folder=Path(temporary))
            call(TUTTI, "connection", "add", "pg", url("postgres", port), folder=Path(temporary))
            WORKS[work](Path(temporary), url("postgres", port), arguments.count)
