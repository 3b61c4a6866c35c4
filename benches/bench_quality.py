"""A profile of TPC-H's line items beside DuckDB's SUMMARIZE, and diffs of them on one connection and across two."""

import tempfile
from pathlib import Path

from harness import TUTTI, by_hand, call, duck, race, show, write_job


def main(folder: Path) -> None:
    call(TUTTI, "init", folder=folder)
    call("tpchgen-cli", "parquet", "-s", "1", "--tables", "lineitem", "--output-dir", ".", folder=folder)
    for file, order in (("warehouse.duckdb", ""), ("other.duckdb", "ORDER BY l_partkey")):
        with duck(folder / file) as db:
            db.execute(f"CREATE TABLE lineitem AS FROM '{folder}/lineitem.parquet' {order}")
    steps = [{"id": "rows", "type": "TABLE", "table": "lineitem"}, {"id": "profile", "type": "PROFILE", "from": ["rows"]}]
    profile = [TUTTI, "run", write_job(folder, "profile", steps)]
    show("profile", race(folder, {"tutti": profile, "summarize": by_hand("warehouse.duckdb", "SUMMARIZE lineitem")}))

    with duck(folder / "warehouse.duckdb") as db:
        db.execute("CREATE TABLE copy AS FROM lineitem ORDER BY l_partkey")
    both_ways = "SELECT count(*) FROM (FROM lineitem EXCEPT FROM copy); SELECT count(*) FROM (FROM copy EXCEPT FROM lineitem)"
    diff = [TUTTI, "diff", "lineitem", "copy", "--keys", "l_orderkey,l_linenumber"]
    show("diff, one connection", race(folder, {"tutti": diff, "except": by_hand("warehouse.duckdb", both_ways)}))

    call(TUTTI, "connection", "add", "other", "duckdb:other.duckdb", folder=folder)
    diff = [TUTTI, "diff", "local:lineitem", "other:lineitem", "--keys", "l_orderkey,l_linenumber"]
    with duck(folder / "other.duckdb") as db:
        db.execute("UPDATE lineitem SET l_comment = 'changed' WHERE l_partkey % 100 = 0")
    show("diff, two connections", race(folder, {"tutti": ["sh", "-c", '"$@"; test $? = 1', "sh", *diff]}))


with tempfile.TemporaryDirectory() as temporary:
    main(Path(temporary))
