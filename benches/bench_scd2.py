"""SCD2 on 5 million rows of which 1% changed, beside a dbt snapshot, both on DuckDB."""

import os
import shutil
import tempfile
from pathlib import Path

from harness import TUTTI, call, duck, race, show, write_job

SOURCE = """CREATE OR REPLACE TABLE customers AS SELECT n AS id, 'Customer ' || n AS name, 'City ' || hash(n) % 2000 AS city,
    (hash(n + 1) % 5)::INT + (n % 100 = 0 AND {changed})::INT AS tier, DATE '2015-01-01' + (hash(n + 2) % 3000)::INT AS since
    FROM range(5000000) AS numbers(n)"""
SNAPSHOT = """{% snapshot dim %}
{{ config(target_schema='main', unique_key='id', strategy='check', check_cols='all') }}
SELECT * FROM customers
{% endsnapshot %}"""


def main(folder: Path) -> None:
    call(TUTTI, "init", folder=folder)
    job = write_job(folder, "dim", [{"id": "customers", "type": "TABLE", "table": "customers"},
                                    {"id": "dim", "type": "SCD2", "from": ["customers"], "table": "dim", "match": ["id"]}])
    (folder / "snapshots").mkdir()
    (folder / "snapshots/dim.sql").write_text(SNAPSHOT)
    (folder / "dbt_project.yml").write_text("{name: bench, profile: bench, flags: {send_anonymous_usage_stats: false}}")
    (folder / "profiles.yml").write_text("bench: {target: a, outputs: {a: {type: duckdb, path: peer.duckdb}}}")
    commands = {"tutti": [TUTTI, "run", job], "dbt": ["dbt", "snapshot"]}
    databases = {"tutti": folder / "warehouse.duckdb", "dbt": folder / "peer.duckdb"}
    for name, database in databases.items():
        with duck(database) as db:
            db.execute(SOURCE.format(changed="false"))
        call(*commands[name], folder=folder)
        with duck(database) as db:
            db.execute(SOURCE.format(changed="true"))
        shutil.copy(database, folder / f"{name}.before")

    def restore(name: str) -> None:
        shutil.copy(folder / f"{name}.before", databases[name])
        # Otherwise the timed run would pay for writing the copy to disk.
        os.sync()

    show("second load", race(folder, commands, restore))
    assert all(duck(database).sql("SELECT count(*) FROM dim").fetchall() == [(5_050_000,)] for database in databases.values())


with tempfile.TemporaryDirectory() as temporary:
    main(Path(temporary))
