"""SQL on DuckDB with its PostgreSQL extension, as a process of its own: scanner_peer.py SQL NAME=URL…"""

import glob
import sys
import sysconfig

import duckdb

db = duckdb.connect(config={"autoinstall_known_extensions": False})
db.load_extension(glob.glob(f"{sysconfig.get_path('purelib')}/duckdb_extension_postgres_scanner/**/*.duckdb_extension", recursive=True)[0])
for name, address in (given.split("=", 1) for given in sys.argv[2:]):
    db.execute(f"ATTACH '{address}' AS {name} (TYPE postgres)")
db.execute(sys.argv[1])
