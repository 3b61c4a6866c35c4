"""Imports TPC-H's 22 queries and TPC-DS's 99 with --verify, on DuckDB, and counts those that need no SQL Query step."""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

import duckdb_extension_tpcds
import duckdb_extension_tpch
from harness import TUTTI, call, duck

SETS = {"tpch": (duckdb_extension_tpch, "dbgen", 20), "tpcds": (duckdb_extension_tpcds, "dsdgen", 70)}


def measure(folder: Path, name: str, scale: float, only: list[int] | None) -> bool:
    package, generator, bar = SETS[name]
    extension = next(Path(package.__file__).parent.glob(f"**/{name}.duckdb_extension"))
    with duck(folder / f"{name}.duckdb") as source:
        source.execute(f"LOAD '{extension}'; CALL {generator}(sf = {scale})")
        queries = [query for query in source.execute(f"FROM {name}_queries()").fetchall() if query[0] in (only or query[:1])]
    call(TUTTI, "connection", "add", name, f"duckdb:{name}.duckdb", folder=folder)

    def verify(number: int, sql: str) -> subprocess.CompletedProcess[str]:
        (folder / f"{name}_{number}.sql").write_text(sql)
        command = [TUTTI, "import", f"{name}_{number}.sql", "--connection", name, "--verify", "--format", "json"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)

    right, with_rows, with_sql, tied = 0, 0, [], []
    for number, sql in queries:
        done = verify(number, sql)
        # Where the limit cuts through a tie, any of those rows is right. All rows must then be the same without it.
        if done.returncode and done.stdout:
            tied.append(number)
            done = verify(number, re.sub(r"LIMIT \d+\s*;\s*$", "", sql))
        if done.returncode:
            print(f"{name} Q{number}: {done.stderr.strip()[-400:]}", flush=True)
            continue
        found = json.loads(done.stdout)
        right, with_rows = right + 1, with_rows + (found["comparisons"][0]["rows"] > 0)
        with_sql += [number] * bool(found["report"])
    print(f"{name}: {right} of {len(queries)} right, {with_rows} with rows, {right - len(with_sql)} of steps alone; SQL in {with_sql}; compared without the limit {tied}")
    return right == len(queries) and (bool(only) or right - len(with_sql) >= bar)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sets", nargs="*", default=list(SETS))
parser.add_argument("--scale", type=float, default=0.1)
parser.add_argument("--only", type=int, nargs="+", help="the numbers of some queries")
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as temporary:
    call(TUTTI, "init", folder=Path(temporary))
    raise SystemExit(not all([measure(Path(temporary), name, arguments.scale, arguments.only) for name in arguments.sets]))
