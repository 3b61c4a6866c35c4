"""Previews and loads CSV files of 100 MB and 1 GB, beside DuckDB's own read_csv."""

import tempfile
from pathlib import Path

from harness import TUTTI, by_hand, call, duck, race, show, write_job

ROWS = """SELECT n AS id, hash(n) % 50000 AS customer, DATE '2020-01-01' + (hash(n + 1) % 1500)::INT AS day,
    (hash(n + 2) % 1000000 / 100)::DECIMAL(9,2) AS amount, ['new', 'paid', 'sent'][1 + n % 3] AS status,
    'Note, ' || md5(n::VARCHAR) AS note FROM range({count}) AS numbers(n)"""


def main(folder: Path) -> None:
    call(TUTTI, "init", folder=folder)
    job = write_job(folder, "load", [{"id": "file", "type": "LOCAL_FILE", "path": "big.csv"},
                                     {"id": "t", "type": "TABLE", "from": ["file"], "table": "t", "construct": "create"}])
    peaks = []
    for count in (1_300_000, 13_000_000):
        duck().execute(f"COPY ({ROWS.format(count=count)}) TO '{folder}/big.csv'")
        size = f"{(folder / 'big.csv').stat().st_size / 1e6:.0f} MB"
        show(f"preview {size}", race(folder, {"tutti": [TUTTI, "preview", job, "file"]}))
        databases = {"tutti": "warehouse.duckdb", "duckdb": "hand.duckdb"}
        hand = by_hand(databases["duckdb"], "CREATE TABLE t AS FROM read_csv('big.csv')")
        results = race(folder, {"tutti": [TUTTI, "run", job], "duckdb": hand}, lambda name: (folder / databases[name]).unlink(missing_ok=True))
        show(f"load {size}", results)
        totals = [duck(folder / name).sql("SELECT count(*), sum(amount::DECIMAL(9,2)), max(day) FROM t").fetchall() for name in databases.values()]
        assert totals[0] == totals[1], totals
        peaks.append(results["tutti"].megabytes)
    print(f"ten times the data takes {peaks[1] / peaks[0]:.2f} times the memory")


with tempfile.TemporaryDirectory() as temporary:
    main(Path(temporary))
