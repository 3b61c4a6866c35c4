"""parse.py DIALECT…: has sqlfluff parse each statement of these dialects' snapshots."""

import re
import sys
from pathlib import Path

from sqlfluff.core import FluffConfig, Linter

# A Series step on Redshift nests its queries deeply.
sys.setrecursionlimit(20_000)
faults = []
for dialect in sys.argv[1:]:
    config = FluffConfig(overrides={"dialect": dialect, "templater": "raw", "large_file_skip_byte_limit": 0, "max_parse_depth": 2000})
    script = (Path(__file__).parent / "sql" / f"{dialect}.snap").read_text().split("---\n", 2)[2]
    # Snowflake's manual has this empty list, and sqlfluff's grammar lacks it.
    script = script.replace("NULL_IF = ()", "NULL_IF = ('')")
    # Statements that differ only in their work tables are parsed once.
    statements = {re.sub(r"(?i)(tutti_work_run_)\d+", r"\g<1>1", each.strip()) for each in re.sub(r"(?m)^--.*\n", "", script).split(";\n")}
    assert len(statements) > 30, f"{dialect} has only {len(statements)} statements"
    linter = Linter(config=config)
    for statement in sorted(statements - {""}):
        faults += [f"{dialect}: {fault.desc()}\n{statement}\n" for fault in linter.parse_string(statement + ";\n").violations[:1]]
print("\n".join(faults))
sys.exit(bool(faults))
