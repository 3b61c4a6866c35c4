"""A session of fakesnow, with what Snowflake documents and fakesnow lacks, and without its kindnesses."""

import contextlib
import itertools
import json
import re
import threading
import warnings
from pathlib import Path

import duckdb
import fakesnow.transforms
import pyarrow
import snowflake_stages
import sqlglot
from common import Masked, Refused
from fakesnow.cursor import FakeSnowflakeCursor
from fakesnow.instance import FakeSnow
from snowflake.connector.errors import Error as SnowflakeError
from sqlglot import exp

FUNCTIONS = Path(__file__).with_name("snowflake_functions.sql").read_text()
MENDED = re.compile(rf"\b({'|'.join(re.findall(r'MACRO sf_([a-z_0-9]+)', FUNCTIONS))})\(", re.I)
LACKING = r"\b(EXCEPT|INTERSECT) ALL\b|\bDISTINCT ON\b|\bFILTER \(|\b(SEMI|ANTI) JOIN\b|\bGROUPS BETWEEN\b|\bstring_agg\("
NAME = r"""((?:"\d+"|\w+)(?:\.(?:"\d+"|\w+))*)"""

# Of its 80 passes over each statement, queries need these. Others would turn sums into floats, or drop trim's characters.
QUERY_PASSES = ["upper_case_unquoted_identifiers", "information_schema_fs", "timestamp_ntz", "float_to_double", "sha256"]
all_passes = FakeSnowflakeCursor._transform


def widened(node):
    """Snowflake computes with 38 digits."""
    is_decimal = isinstance(node, exp.Literal) and node.is_number and "." in node.name
    if not is_decimal or isinstance(node.parent, (exp.PercentileCont, exp.PercentileDisc)):
        return node
    return exp.cast(node.copy(), f"DECIMAL(38,{len(node.name.partition('.')[2])})")


def transformed(cursor, statement, values):
    if not isinstance(statement, (exp.Query, exp.Insert, exp.Update, exp.Delete)):
        return all_passes(cursor, statement, values)
    for each in [widened, *(getattr(fakesnow.transforms, name) for name in QUERY_PASSES)]:
        statement = statement.transform(each, copy=False)
    return statement


FakeSnowflakeCursor._transform = transformed
# It would take `$X` in a literal for a variable, and give NUMBER(38,0) only 64 bits.
FakeSnowflakeCursor._inline_variables = lambda _, sql: sql
fakesnow.transforms.integer_precision = lambda node: node
warnings.simplefilter("ignore")
ACCOUNT = FakeSnow()
ACCOUNT.duck_conn.execute("SET GLOBAL autoinstall_known_extensions = false; SET GLOBAL threads = 1")
# DuckDB refuses two changes to its catalog at once.
DEFINING = threading.RLock()
IDS = itertools.count(1)
SESSIONS, TRANSACTIONS, DATABASES, DEPENDENTS = {}, {}, set(), {"VIEWS": [], "STREAMS": []}


def table(names, rows):
    return pyarrow.table({name: pyarrow.array([row[at] for row in rows], pyarrow.string()) for at, name in enumerate(names)})


DONE = table(["status"], [["Statement executed successfully."]])


def quoted(*parts):
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def create_database(name):
    with DEFINING:
        if name not in DATABASES:
            ACCOUNT.connect(name, "PUBLIC")._duck_conn.execute(f"SET schema = '{name}.main'; {FUNCTIONS}")
            DATABASES.add(name)


class Session:
    def __init__(self, database, schema, minio_port):
        create_database(database)
        self.fake = ACCOUNT.connect(database, schema)
        self.duck, self.id, self.minio_port = self.fake._duck_conn, next(IDS), minio_port
        self.tag, self.statement, self.transaction = "", None, None
        self.temporary, self.stages, self.turn, self.is_open = set(), {}, threading.RLock(), True
        SESSIONS[self.id] = self

    def close(self):
        self.is_open = False
        while not self.turn.acquire(timeout=0.02):
            self.duck.interrupt()
        self.end("ROLLBACK")
        while self.stages:
            self.stages.popitem()[1].drop()
        with DEFINING:
            while self.temporary:
                self.duck.execute(f"DROP TABLE IF EXISTS {quoted(*self.temporary.pop())}")
        self.turn.release()

    def end(self, ending):
        if self.transaction:
            transaction, self.transaction = self.transaction, None
            TRANSACTIONS[transaction] = "aborted"
            self.duck.execute(ending)
            TRANSACTIONS[transaction] = "committed" if ending == "COMMIT" else "aborted"
        return DONE

    def parts(self, sql, name):
        parts = [sql.value(part) if part[0] == '"' else part.upper() for part in name.split(".")]
        return tuple([self.fake.database, self.fake.schema][: 3 - len(parts)] + parts)

    def run(self, text):
        """Gives a table, or the answer to a PUT."""
        sql = Masked(text)
        if ";" in sql.text.rstrip("; \n"):
            raise Refused("Actual statement count did not match the desired statement count 1.", "0A000")
        if found := re.search(LACKING, sql.text):
            raise Refused(f"SQL compilation error: unexpected '{found[0]}'.", "42000")
        is_definition = re.match(r"CREATE|ALTER|DROP", sql.text, re.I)
        with self.turn, DEFINING if is_definition else contextlib.nullcontext():
            if is_definition:
                self.end("COMMIT")
            self.statement = text
            try:
                for pattern, handler in HANDLERS.items():
                    if found := re.match(pattern, sql.text, re.I | re.S):
                        return handler(self, sql, *found.groups())
                return self.pass_on(sql, sql.text)
            except (SnowflakeError, duckdb.Error) as error:
                raise Refused(getattr(error, "raw_msg", None) or str(error), "22000") from None
            finally:
                self.statement = None

    def pass_on(self, sql, text):
        text = re.sub(r"THEN CAST\(((?:get|parse_json)\(.*?) AS VARCHAR\) END", r"THEN variant_text(\1) END", text)
        flatten = r",\s+LATERAL flatten\(input => (\S+), outer => (\w+), mode => '\d+'\) AS item"
        text = re.sub(flatten, lambda found: f" {'LEFT ' * (found[2] == 'true')}JOIN elements({found[1]}) AS item ON true", text)
        text = re.sub(r" (DATA_RETENTION_TIME_IN_DAYS = 0|DEFAULT_DDL_COLLATION = '\d+')", "", MENDED.sub(r"sf_\1(", text))
        cursor = self.fake.cursor()
        cursor.execute(sql.restored(text), server=True)
        return cursor._arrow_table

    def begin(self, _):
        self.duck.execute("BEGIN")
        self.transaction = next(IDS)
        TRANSACTIONS[self.transaction] = "running"
        return DONE

    def abort(self, _, what, number):
        sessions = [each for each in list(SESSIONS.values()) if each.is_open and int(number) == getattr(each, what.lower().replace("session", "id"))]
        if not sessions:
            raise Refused(f"There is no such {what}.", "22000")
        if what == "SESSION":
            sessions[0].close()
        else:
            sessions[0].duck.interrupt()
            with sessions[0].turn:
                sessions[0].end("ROLLBACK")
        return DONE

    def history(self, sql, before, after):
        rows = [(each.id, each.tag, "RUNNING" if each.statement else "SUCCESS", each.statement or "", each.fake.database) for each in list(SESSIONS.values())]
        names = ["session_id", "query_tag", "execution_status", "query_text", "database_name"]
        self.duck.register("history", pyarrow.table(dict(zip(names, zip(*rows)))))
        return self.pass_on(sql, f"{before}history{after}".replace("current_session()", str(self.id)))

    def show(self, sql, what, like, scope):
        source = {
            "DATABASES": "SELECT database_name AS name, '' AS kind, database_name, '' AS schema_name FROM duckdb_databases()",
            "SCHEMAS": "SELECT schema_name AS name, '' AS kind, database_name, '' AS schema_name FROM duckdb_schemas() WHERE NOT internal AND schema_name NOT LIKE '%_fs_%'",
            "TABLES": "SELECT table_name AS name, 'TABLE' AS kind, database_name, schema_name FROM duckdb_tables() WHERE schema_name NOT LIKE '%_fs_%'",
        }
        source["OBJECTS"] = source["TABLES"] + " UNION ALL SELECT view_name, 'VIEW', database_name, schema_name FROM duckdb_views() WHERE NOT internal AND schema_name NOT LIKE '%_fs_%'"
        place = [sql.value(part) for part in scope.split(".")] if scope else []
        rows = self.duck.execute(f"FROM ({source[what]}) WHERE name ILIKE ? ORDER BY 4, 1", [sql.value(like) if like else "%"]).fetchall()
        return table(["name", "kind", "database_name", "schema_name"], [row for row in rows if list(row[2:][: len(place)]) == place])

    def columns(self, parts):
        query = "SELECT column_name, comment FROM duckdb_columns() WHERE (database_name, schema_name, table_name) = (?, ?, ?) ORDER BY column_index"
        return self.duck.execute(query, parts).fetchall()

    def describe(self, sql, name):
        """fakesnow's own forgets sizes and comments, which DuckDB's comments keep here."""
        shown = {row["name"]: row["type"] for row in self.pass_on(sql, f"DESCRIBE TABLE {name}").to_pylist()}
        noted = [(column, json.loads(note or "{}")) for column, note in self.columns(self.parts(sql, name))]
        rows = [(column, note.get("type") or described(shown[column]), note.get("comment"), note.get("key", "N"), note.get("default"), note.get("null", "Y"), note.get("policy")) for column, note in noted]
        return table(["name", "type", "comment", "primary key", "default", "null?", "policy name"], rows)

    def note(self, parts, column, **more):
        note = json.dumps({**json.loads(dict(self.columns(parts))[column] or "{}"), **more}).replace("'", "''")
        self.duck.execute(f"COMMENT ON COLUMN {quoted(*parts, column)} IS '{note}'")

    def define(self, sql, start, name, rest):
        """CREATE TABLE and ADD COLUMN. A temporary table has a schema, and goes with its session."""
        parts, is_work = self.parts(sql, name), "DATA_RETENTION" in rest
        if "TEMP" in start.upper():
            self.temporary.add(parts)
        statement = re.sub(r"(?i)(TEMP(ORARY)?|TRANSIENT) ", "", start) + name + re.sub(r" CLUSTER BY \([^()]*\)", "", rest)
        result = self.pass_on(sql, re.sub(r"\b(SMALLINT|INTEGER)\b", "BIGINT", re.sub(r" COMMENT '\d+'", "", statement)))
        for column in [] if is_work else sqlglot.parse_one(sql.restored(statement), read="snowflake").find_all(exp.ColumnDef):
            comment, text = column.find(exp.CommentColumnConstraint), column.sql("snowflake")
            self.note(
                parts, column.name if column.this.quoted else column.name.upper(), type=described(column.kind.sql("snowflake")),
                comment=comment and comment.name, key="Y" if "PRIMARY KEY" in text else "N", null="N" if "NOT NULL" in text else "Y",
                default="IDENTITY" if "AUTOINCREMENT" in text else text.partition(" DEFAULT ")[2] or None,
            )
        return result

    def alter_column(self, sql, name, column, new_type, comment):
        parts, column = self.parts(sql, name), sql.value(column)
        if comment:
            self.note(parts, column, comment=sql.value(comment))
            return DONE
        old, new = json.loads(dict(self.columns(parts))[column])["type"], described(new_type)
        if re.sub(r"\(\d+", "", old) != re.sub(r"\(\d+", "", new):
            raise Refused(f"cannot change column {column} from type {old} to {new}", "22000")
        self.duck.execute(f"ALTER TABLE {quoted(*parts)} ALTER {quoted(column)} TYPE {new_type}")
        self.note(parts, column, type=new)
        return DONE

    def clone(self, sql, name, source):
        copy, original = self.parts(sql, name), self.parts(sql, source)
        self.duck.execute(f"CREATE TABLE {quoted(*copy)} AS FROM {quoted(*original)}")
        for column, note in self.columns(original):
            self.note(copy, column, **json.loads(note or "{}"))
        return DONE

    def rename(self, sql, if_exists, name, how, other):
        (*place, first), second = self.parts(sql, name), self.parts(sql, other)[2]
        moves = [(first, second)] if how == "RENAME TO" else [(first, "swapped"), (second, first), ("swapped", second)]
        if not if_exists or self.columns((*place, first)):
            with self.duck.cursor() as own:
                own.execute("BEGIN;" + "".join(f"ALTER TABLE {quoted(*place, old)} RENAME TO {quoted(new)};" for old, new in moves) + "COMMIT")
        return DONE

    def create_dependent(self, sql, kind, name, table_name):
        """Only SHOW knows of streams and materialized views."""
        database, schema, own = self.parts(sql, name)
        read = ".".join(self.parts(sql, table_name)) if table_name else None
        row = (database, schema, own, sql.restored(sql.text), str(kind.upper().startswith("MATERIALIZED")).lower(), read)
        DEPENDENTS["STREAMS" if read else "VIEWS"].append(row)
        return self.pass_on(sql, sql.text) if kind.upper() == "VIEW" else DONE

    def replace_view(self, sql, name, columns, query):
        self.pass_on(sql, f"CREATE OR REPLACE VIEW {name} AS {query}")
        for column, comment in re.findall(r"""("\d+") COMMENT ('\d+')""", columns):
            self.note(self.parts(sql, name), sql.value(column), comment=sql.value(comment))
        return DONE

    def create_stage(self, sql, name, rest):
        self.stages[self.parts(sql, name)] = snowflake_stages.Stage(options(sql, rest), self.minio_port)
        return DONE

    def copy(self, sql, name, values, stage, rest):
        given, counts = options(sql, rest), []
        values = re.sub(r"\$(\d+)", r"c\1", (values or "*").replace("$1:", ""))
        for body in self.stages[self.parts(sql, stage)].files():
            rows = snowflake_stages.rows(body, given)
            self.duck.register("staged", rows)
            self.pass_on(sql, f"INSERT INTO {name} SELECT {values} FROM staged")
            counts.append(rows.num_rows)
        return pyarrow.table({"status": ["LOADED"] * len(counts), "rows_loaded": counts})


def options(sql, text):
    pairs = re.findall(r"""(\w+) = (?:\(('\d+'|)\)|('\d+'|"\d+"|\w+))""", text)
    return {name: sql.value(value) if (value := listed or plain)[:1] in ("'", '"') else value for name, listed, plain in pairs}


def described(declared):
    """A type as DESCRIBE spells it."""
    declared = declared.replace(" ", "").replace("DECIMAL", "NUMBER").replace("DOUBLE", "FLOAT")
    declared = re.sub(r"^TIMESTAMP_?(?=\(|$)", "TIMESTAMP_NTZ", re.sub(r"^TIMESTAMP(?=[NL]?TZ)", "TIMESTAMP_", declared))
    return "NUMBER(38,0)" if declared.endswith(("INT", "INTEGER")) else "VARCHAR(16777216)" if declared == "VARCHAR" else declared


HANDLERS = {
    r"BEGIN$": Session.begin,
    r"(COMMIT|ROLLBACK)$": lambda session, _, ending: session.end(ending.upper()),
    r"SELECT current_transaction\(\)": lambda session, _: table(["ID"], [[session.transaction and str(session.transaction)]]),
    r"DESCRIBE TRANSACTION (\d+)": lambda _, __, number: table(["state"], [[TRANSACTIONS[int(number)]]]),
    r"SELECT SYSTEM\$ABORT_(SESSION|TRANSACTION)\((\d+)\)": Session.abort,
    r"(.*)TABLE\(information_schema.query_history_by_user\([^()]*\)\)(.*)": Session.history,
    r"SHOW (VIEWS|STREAMS) IN ACCOUNT$": lambda _, __, what: table(
        ["database_name", "schema_name", "name", "text", "is_materialized", "table_name"], DEPENDENTS[what]
    ),
    rf"CREATE (VIEW|MATERIALIZED VIEW|STREAM) {NAME} (?:AS |ON TABLE {NAME})": Session.create_dependent,
    rf"ALTER TABLE {NAME} MODIFY COLUMN (\w+) SET MASKING POLICY (\w+)": lambda session, sql, name, column, policy: (
        session.note(session.parts(sql, name), column.upper(), policy=policy) or DONE
    ),
    r"""SHOW (?:TERSE )?(\w+)(?: LIKE ('\d+'))?(?: IN (?:ACCOUNT|\w+ ([\d".]+)))?$""": Session.show,
    rf"CREATE OR REPLACE VIEW {NAME} \(([^()]*)\) COPY GRANTS AS\s(.*)": Session.replace_view,
    rf"DESCRIBE TABLE {NAME}$": Session.describe,
    r"CREATE DATABASE (\w+)$": lambda _, __, name: create_database(name.upper()) or DONE,
    rf"CREATE TEMPORARY STAGE {NAME}(.*)": Session.create_stage,
    rf"DROP STAGE IF EXISTS {NAME}": lambda session, sql, name: session.stages.pop(session.parts(sql, name)).drop() or DONE,
    rf"PUT '\d+' @{NAME} AUTO_COMPRESS = FALSE": lambda session, sql, name: session.stages[session.parts(sql, name)].put(),
    rf"COPY INTO {NAME} FROM (?:\(\s*SELECT (.*)\sFROM )?@{NAME}(.*)": Session.copy,
    rf"CREATE TABLE {NAME} CLONE {NAME} COPY GRANTS": Session.clone,
    rf"ALTER TABLE (IF EXISTS )?{NAME} (RENAME TO|SWAP WITH) {NAME}": Session.rename,
    rf"""ALTER TABLE {NAME} ALTER COLUMN ("\d+") (?:SET DATA TYPE (.*)|COMMENT ('\d+'))""": Session.alter_column,
    rf"(CREATE (?:\w+ )?TABLE |ALTER TABLE ){NAME}( (?:\(|ADD COLUMN).*)": Session.define,
}
