"""Changes from PostgreSQL's log into DuckDB, beside pg_recvlogical discarding them. The table has 1 million rows.

Of the changes, 60% are updates, 20% inserts and 20% deletes, in three transactions.
"""

import tempfile
from pathlib import Path

from harness import TUTTI, call, race, server, show, url, write_job

ROWS = 1_000_000
VALUES = "n, n % 5000, (n % 99999) / 100.0, 'Order number ' || n, timestamp '2024-01-01' + n * interval '1 s'"
STEPS = [
    {"id": "orders", "type": "DATABASE_SOURCE", "connection": "pg", "table": "orders", "changes": "log"},
    {"id": "load", "type": "DATABASE_TARGET", "from": ["orders"], "table": "orders"},
]
TOTALS = "SELECT count(*), sum(id), sum(amount) FROM orders"


def main(folder: Path, address: str, changes: int) -> None:
    def sql(text: str) -> str:
        return call("psql", "-XqAt", "-F,", address, "-c", text, folder=folder).strip()

    def prepare(name: str) -> None:
        """Both get the same changes: Tutti's turn makes them."""
        if name != "tutti":
            return
        sql("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = 'peer'")
        sql("VACUUM ANALYZE orders")
        call(TUTTI, "run", job, folder=folder)
        sql("SELECT pg_create_logical_replication_slot('peer', 'pgoutput')")
        # The next run moves the slot's start past the changes before, as a slot that is in use does by itself.
        call(TUTTI, "run", job, folder=folder)
        first, fifth = int(sql("SELECT min(id) FROM orders")), changes // 5
        sql(f"DELETE FROM orders WHERE id < {first + fifth}")
        sql(f"UPDATE orders SET amount = amount + 1 WHERE id < {first + 4 * fifth}")
        sql(f"INSERT INTO orders SELECT {VALUES} FROM generate_series({first + ROWS}, {first + ROWS + fifth - 1}) AS n")
        (folder / "end").write_text(sql("SELECT pg_current_wal_lsn()"))

    call(TUTTI, "init", folder=folder)
    call(TUTTI, "connection", "add", "pg", address, folder=folder)
    sql(f"""CREATE TABLE orders (id bigint PRIMARY KEY, customer int, amount numeric(12,2), note text, at timestamp);
            INSERT INTO orders SELECT {VALUES} FROM generate_series(1, {ROWS}) AS n; CREATE PUBLICATION peer FOR TABLE orders""")
    job = write_job(folder, "changes", STEPS)
    peer = f"exec pg_recvlogical -d '{address}' -S peer --start --no-loop -E $(cat end) -f /dev/null -F 0 -o proto_version=1 -o publication_names=peer"
    show(f"{changes:,} changes", race(folder, {"tutti": [TUTTI, "run", job], "pg_recvlogical": ["sh", "-c", peer]}, prepare))
    assert sql(TOTALS) in call(TUTTI, "--format", "csv", "query", "local", TOTALS, folder=folder)


for size in (100_000, 1_000_000):
    with tempfile.TemporaryDirectory() as temporary, server("postgres") as port:
        main(Path(temporary), url("postgres", port), size)
