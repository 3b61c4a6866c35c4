"""A Flatten step on 1 million documents of 3 million items, beside hand-written SQL on DuckDB and PostgreSQL."""

import tempfile
from pathlib import Path

from harness import TUTTI, by_hand, call, race, server, show, url, write_job

ITEM = """'{"sku": "SKU-' || (n * 7 + k) % 9000 || '", "quantity": ' || k || ', "price": {"amount": '
    || CAST((n * 13 + k) % 99999 / 100.0 AS DECIMAL(10,2)) || ', "currency": "EUR"}}'"""
ORDERS = f"""CREATE TABLE orders AS SELECT n AS id, CAST('[' || string_agg({ITEM}, ', ') || ']' AS KIND) AS items
    FROM generate_series(1, 1000000) AS a(n), generate_series(1, 5) AS b(k) WHERE k <= 1 + n % 5 GROUP BY n"""
FIELDS = """id, line, item ->> 'sku' AS sku, CAST(item ->> 'quantity' AS INTEGER) AS quantity,
    CAST(item -> 'price' ->> 'amount' AS DECIMAL(10,2)) AS price"""
ON_DUCKDB = f"""CREATE TABLE hand AS SELECT {FIELDS} FROM (SELECT id, unnest(list) AS item, generate_subscripts(list, 1) AS line
    FROM (SELECT id, json_extract(items, '$[*]') AS list FROM orders))"""
ON_POSTGRES = f"CREATE TABLE hand AS SELECT {FIELDS} FROM orders LEFT JOIN KIND_array_elements(items) WITH ORDINALITY AS e(item, line) ON true"
STEPS = [
    {"id": "orders", "type": "TABLE", "table": "orders"},
    {"id": "lines", "type": "FLATTEN", "from": ["orders"], "column": "items", "expand": "$", "index_column": "line", "columns": [
        {"name": "sku"}, {"name": "quantity", "type": "INTEGER"}, {"name": "price", "path": "$.price.amount", "type": "DECIMAL(10,2)"}]},
    {"id": "write", "type": "TABLE", "from": ["lines"], "table": "lines", "construct": "create"},
]


def main(folder: Path, engine: str, kind: str, port: int) -> None:
    call(TUTTI, "init", folder=folder)
    connection, hand = "local", by_hand("warehouse.duckdb", ON_DUCKDB)
    if engine == "postgres":
        connection, hand = engine, ["psql", "-Xq", url(engine, port), "-c", ON_POSTGRES.replace("KIND", kind)]
        call(TUTTI, "connection", "add", engine, url(engine, port), folder=folder)

    def sql(text: str) -> str:
        return call(TUTTI, "--format", "csv", "query", connection, text, folder=folder)

    sql(ORDERS.replace("KIND", kind))
    sql("ANALYZE orders")
    commands = {"tutti": [TUTTI, "run", write_job(folder, "flatten", STEPS), "--on", connection], "hand": hand}
    show(f"{engine}, {kind}", race(folder, commands, lambda name: sql(f"DROP TABLE IF EXISTS {'lines' if name == 'tutti' else name}")))
    totals = [sql(f"SELECT count(*), count(DISTINCT sku), sum(line * quantity * price) FROM {table}") for table in ("lines", "hand")]
    assert totals[0] == totals[1] and "3000000" in totals[0], totals


for engine, kind in [("duckdb", "json"), ("postgres", "jsonb"), ("postgres", "json")]:
    with tempfile.TemporaryDirectory() as temporary, server(engine) as port:
        main(Path(temporary), engine, kind, port)
