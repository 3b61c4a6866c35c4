"""checks.py TUTTI_EXE: runs the sample, files, a git project and killed runs under Wine, with no display."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HOME = Path(tempfile.mkdtemp())
os.environ.update(WINEPREFIX=str(HOME / "wine"), WINEDEBUG="-all", WINEDLLOVERRIDES="mscoree,mshtml=", DISPLAY="")


def start(project, *arguments):
    project.mkdir(parents=True, exist_ok=True)
    return subprocess.Popen(["wine", sys.argv[1], *arguments], cwd=project, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def tutti(project, *arguments, code=0):
    process = start(project, *arguments)
    out, err = (stream.decode() for stream in process.communicate())
    assert process.returncode == code, f"tutti {arguments} gave {process.returncode}:\n{err}"
    return out or err


def rows(project, sql):
    return tutti(project, "query", "local", sql, "--format", "csv").splitlines()[1:]


def job(project, *steps):
    (project / "job.job.yaml").write_text(json.dumps({"name": "job", "steps": steps}, indent=1), newline="\r\n")
    return "job.job.yaml"


def the_sample(project):
    tutti(project, "init", "--sample")
    tutti(project, "run", "shop_mart")
    assert int(rows(project, "SELECT count(*) FROM mart.monthly_sales")[0]) > 0


def files(project):
    tutti(project, "init")
    (project / "in box").mkdir()
    (project / "in box" / "Umsätze.csv").write_bytes("\ufeffn;s\r\n1;é\r\n2;ß\r\n".encode())
    steps = [
        {"id": "found", "type": "FILE_SCANNER", "directory": ".\\in box", "only_new": True, "settle": "0s"},
        {"id": "read", "type": "LOCAL_FILE", "from": ["found"]},
        {"id": "table", "type": "TABLE", "from": ["read"], "table": "t", "construct": "create"},
        {"id": "export", "type": "EXPORT", "from": ["read"], "path": "out\\all.csv"},
        {"id": "move", "type": "MOVE_FILES", "from": ["found"], "to": "done"},
    ]
    for _ in range(2):
        tutti(project, "run", job(project, *steps))
    assert rows(project, "FROM t ORDER BY n") == ["1,é", "2,ß"]
    assert "2,ß" in (project / "out" / "all.csv").read_text() and [each.name for each in project.rglob("Ums*")] == ["Umsätze.csv"]
    assert not (project / "in box" / "Umsätze.csv").exists()


def a_git_project(project):
    """Wine has no git, so Linux's makes the repository, and checks it out with Windows' line endings."""
    git = lambda *words: subprocess.run(["git", "-c", "core.autocrlf=true", "-c", "user.name=t", "-c", "user.email=t@example.com", *words], cwd=project, check=True, capture_output=True)
    project.mkdir(parents=True)
    git("init")
    tutti(project, "init", "--git", "--sample")
    git("add", "--all")
    git("commit", "-m", "Start")
    git("clone", ".", "../clone")
    tutti(project.with_name("clone"), "run", "shop_mart")
    assert not git("-C", "../clone", "status", "--porcelain", "--untracked-files=no").stdout


def killed_runs(project):
    tutti(project, "init")
    write = {"id": "w", "type": "TABLE", "from": ["q"], "table": "t", "construct": "create", "truncate": True}
    fill = lambda count: job(project, {"id": "q", "type": "SQL_QUERY", "sql": f"SELECT range AS n, md5(CAST(range AS VARCHAR)) AS s FROM range({count})"}, write)
    tutti(project, "run", fill(10))
    process = start(project, "run", fill(200_000_000))
    while not list((project / ".tutti" / "work").iterdir()):
        time.sleep(0.05)
    time.sleep(2)
    assert process.poll() is None
    process.kill()
    process.communicate()
    assert rows(project, "SELECT count(*) FROM t") == ["10"]
    tutti(project, "run", fill(20))
    assert [run["status"] for run in json.loads(tutti(project, "runs", "--format", "json"))] == ["succeeded", "interrupted", "succeeded"]
    assert rows(project, "SELECT count(*) FROM t") == ["20"] and not list((project / ".tutti" / "work").iterdir())


def a_script(project):
    tutti(project, "init")
    step = {"id": "s", "type": "SHELL_SCRIPT", "script": "echo %JOB_NAME%"}
    assert "s | job" in tutti(project, "run", job(project, {**step, "interpreter": "cmd"}))
    assert "powershell" in tutti(project, "run", job(project, step), code=1)


try:
    for check in (the_sample, files, a_git_project, killed_runs, a_script):
        check(HOME / "Jürgen's projects" / check.__name__)
        print(check.__name__, "passed", flush=True)
finally:
    subprocess.run(["wineserver", "--kill"])
    subprocess.run(["rm", "-rf", HOME])
