"""Redshift's SQL for PostgreSQL: refusing what Redshift refuses, and respelling what only it has."""

import re

from common import Refused

LACKING = {
    r"\bIS (NOT )?DISTINCT FROM\b|\bDISTINCT ON\b|\bLATERAL\b|\bFILTER \(|\bARRAY\[|\bCOLLATE\b": "syntax error",
    r"\b(EXCEPT|INTERSECT) ALL\b|\bON CONFLICT\b|\bRETURNING\b|\bCREATE (INDEX|UNLOGGED)\b|\bSTDIN\b|\bSTDOUT\b": "syntax error",
    r"\b(string_agg|percentile_disc|array_agg|encode|concat_ws|substr|now|make_interval|txid_current|pg_advisory_lock)\(": "function not supported",
    r"\bAS (TEXT|VARCHAR|UUID|JSON|BYTEA)\)": "this type is missing, or ends at 256 bytes",
    r"\b(RANGE|GROUPS) BETWEEN\b": "RANGE clause of window functions not yet implemented",
    r"^DELETE FROM \S+ AS\b": "syntax error at the alias of DELETE",
    r"^ALTER TABLE .*COLUMN .*, *(ADD|DROP) COLUMN": "one column in each ALTER TABLE",
    r"^ALTER TABLE .* ALTER COLUMN \S+ TYPE (?!VARCHAR)": "cannot alter column, target data type is not supported",
    r"\bWITH\b.*\bAS \(\s*WITH\b": "WITH within a WITH clause",
    r"\b(sum|avg|min|max|count|(first|last|nth)_value)\([^()]*\) OVER \([^()]*ORDER BY (?![^()]*ROWS)[^()]*\)": (
        "Aggregate window functions with an ORDER BY clause require a frame clause"
    ),
}
OUTSIDE_TRANSACTIONS = r"^TRUNCATE\b|^ALTER TABLE .* ALTER COLUMN \S+ TYPE\b"
RESPELLED = {
    r"^SET query_group\b": "SET application_name",
    r"^SET enable_case_sensitive_identifier\b": "SET redshift.case_sensitive",
    r"^(CREATE DATABASE \S+)$": r"\1 TEMPLATE redshift",
    r" BACKUP NO\b| (DISTKEY|COMPOUND SORTKEY) \([^()]*\)|(?<=AS IDENTITY)\(1, 1\)": "",
    r"^ALTER TABLE (\S+) ALTER COLUMN (\S+) ENCODE ZSTD": r"ALTER TABLE \1 ALTER COLUMN \2 SET STATISTICS -1",
    r"\nWITH NO SCHEMA BINDING$": "",
    r"^CREATE OR REPLACE VIEW (\S+)": r"DROP VIEW IF EXISTS \1; CREATE VIEW \1",
    r'(\S+) AS ("\d+") AT ("\d+")': r"LATERAL unnest_super(\1) AS item(\2, \3)",
    r'CASE json_typeof\(("\d+")\) WHEN (\S+) THEN CAST\("\d+" AS VARCHAR\(65535\)\)': r"CASE json_typeof(\1) WHEN \2 THEN super_text(\1)",
    r"\bAS SUPER\)": "AS super_string)",
    r"\bVARBYTE\(\d+\)": "BYTEA",
    r"\b(dateadd|datediff)\((\w+),": r"\1('\2',",
    r"\b(regexp_\w+|json_extract_\w+|json_array_length)\(": r"redshift_\1(",
    r"\b(svv_\w+|sys_\w+)\b": r"information_schema.\1",
}


def closing(text, start):
    """Where the bracket at `start` closes."""
    depth = 0
    for bracket in re.compile(r"[()]").finditer(text, start):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            return bracket.start()
    raise Refused("syntax error at end of input")


def without_listagg(text):
    while found := re.search(r"\blistagg\(", text):
        end = closing(text, found.end() - 1)
        order = text.index("(", end)
        arguments = text[found.end() : end]
        separator = "" if re.search(r", '\d+'$", arguments) else ", ''"
        text = f"{text[: found.start()]}string_agg({arguments}{separator} {text[order + 1 :]}"
    return text


def refuse_mixed_aggregates(text):
    """Looks at each bracketed query by itself."""
    while found := re.search(r"\(\s*SELECT\b", text):
        end = closing(text, found.start())
        refuse_mixed_aggregates(text[found.start() + 1 : end])
        text = text[: found.start()] + text[end + 1 :]
    for query in re.split(r"\bUNION\b", text):
        if re.search(r"\b(listagg|median|percentile_cont)\(", query) and re.search(r"\b(count|sum|avg)\(DISTINCT\b", query):
            raise Refused("Using LISTAGG/PERCENTILE_CONT/MEDIAN aggregate functions with other distinct aggregate function not supported", "0A000")


def for_postgres(text, is_in_transaction):
    refuse_mixed_aggregates(text)
    for pattern, message in LACKING.items():
        if found := re.search(pattern, text, re.I | re.S):
            raise Refused(f"{message}: {found[0][:60]}")
    if is_in_transaction and re.search(OUTSIDE_TRANSACTIONS, text, re.I):
        raise Refused("this commits the transaction, or cannot run inside one", "25001")
    for pattern, spelling in RESPELLED.items():
        text = re.sub(pattern, spelling, text, flags=re.I)
    return without_listagg(text)
