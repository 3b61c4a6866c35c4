"""Times whole processes, taking turns."""

import contextlib
import json
import os
import socket
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Sequence

import duckdb

TUTTI = os.environ["TUTTI"]
ROOT = Path(__file__).resolve().parent.parent
ROUNDS = int(os.environ.get("ROUNDS", 5))
Command = Sequence[object]


@dataclass
class Result:
    seconds: float
    megabytes: float


def call(*command: object, folder: Path) -> str:
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True, timeout=3600)
    if done.returncode:
        raise SystemExit(f"{command[:3]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def server(engine: str, options: str = "-c shared_buffers=2GB -c work_mem=64MB") -> Iterator[int]:
    if engine == "duckdb":
        yield 0
        return
    port = free_port()
    tuned = {"POSTGRES_OPTIONS": f"{options} -c max_wal_size=8GB -c autovacuum=off", "MARIADB_OPTIONS": "--innodb-buffer-pool-size=2G",
             "SPARK_MEMORY": "8g", "SPARK_JAVA": "-XX:+UseParallelGC", "SPARK_OPTIONS": ""}
    command = [ROOT / "tests/servers" / engine, tempfile.mkdtemp(), str(port), str(free_port())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, **tuned}) as process:
        assert process.stdout.readline() == b"ready\n"
        yield port


def url(engine: str, port: int) -> str:
    return {"postgres": f"postgres://postgres@127.0.0.1:{port}/postgres?sslmode=disable",
            "mariadb": f"mysql://root@127.0.0.1:{port}/bench?sslmode=disable",
            "spark": f"sc://127.0.0.1:{port}",
            "clickhouse": f"clickhouse://127.0.0.1:{port}"}[engine]


def duck(path: Path | str = ":memory:") -> duckdb.DuckDBPyConnection:
    return duckdb.connect(str(path), config={"autoinstall_known_extensions": False})


def by_hand(database: str, sql: str) -> Command:
    """SQL on DuckDB from Python, as someone would run it with no tool."""
    program = "import duckdb, sys; duckdb.connect(sys.argv[1], config={'autoinstall_known_extensions': False}).execute(sys.argv[2])"
    return ["python", "-c", program, database, sql]


def write_job(folder: Path, name: str, steps: list[dict[str, object]]) -> str:
    (folder / f"{name}.job.yaml").write_text(json.dumps({"name": name, "steps": steps}))
    return f"{name}.job.yaml"


def race(folder: Path, commands: dict[str, Command], prepare: Callable[[str], None] = lambda name: None) -> dict[str, Result]:
    """The median time and peak memory of each command. `prepare` runs, untimed, before each."""
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            prepare(name)
            began = time.perf_counter()
            call("/usr/bin/time", "-f%M", "-opeak", *command, folder=folder)
            samples[name].append((time.perf_counter() - began, int((folder / "peak").read_text()) / 1024))
    return {name: Result(*map(statistics.median, zip(*taken))) for name, taken in samples.items()}


def show(title: str, results: dict[str, Result]) -> None:
    print(f"{title:28}", *(f"{name} {result.seconds:6.3f} s {result.megabytes:5.0f} MB  " for name, result in results.items()), end="")
    first, *others = results.values()
    print(*(f"ratio {first.seconds / other.seconds:.2f}" for other in others), flush=True)
