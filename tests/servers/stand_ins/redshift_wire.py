"""redshift_wire.py PORT MINIO_PORT POSTGRES_PORT: a relay to PostgreSQL that speaks only what Redshift does."""

import contextlib
import itertools
import re
import socket
import socketserver
import ssl
import struct
import sys
from pathlib import Path

import redshift_copy
from common import SECRET, Masked, Refused, serve
from redshift_sql import for_postgres

PORT, MINIO_PORT, POSTGRES_PORT = map(int, sys.argv[1:])
TLS_REQUEST = struct.pack("!i", 80877103)
QUERY_IDS = itertools.count(1000)


def message(kind, body=b""):
    return kind + struct.pack("!i", len(body) + 4) + body


def receive(stream):
    head = stream.read(5)
    if len(head) < 5:
        raise ConnectionError
    return head[:1], stream.read(struct.unpack("!i", head[1:])[0] - 4)


def error(text, state):
    return message(b"E", f"SERROR\0C{state}\0M{text}\0\0".encode())


class Postgres:
    def __init__(self, database):
        self.socket = socket.create_connection(("127.0.0.1", POSTGRES_PORT))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream, self.status = self.socket.makefile("rb"), b"I"
        self.socket.sendall(message(b"", struct.pack("!i", 3 << 16) + f"user\0postgres\0database\0{database}\0\0".encode()))
        self.greeting = b"".join(message(*each) for each in self.answer())

    def answer(self, data=b""):
        """Its messages, up to the one that says that it is ready."""
        while (each := receive(self.stream))[0] != b"Z":
            if each[0] == b"G":
                self.socket.sendall(message(b"d", data) + message(b"c"))
            else:
                yield each
        self.status = each[1]

    def send(self, sql, data=b""):
        self.socket.sendall(message(b"Q", sql.encode() + b"\0"))
        return self.answer(data)

    def values(self, sql, data=b""):
        """The first cell of each row."""
        answer = list(self.send(sql, data))
        for _, body in filter(lambda each: each[0] == b"E", answer):
            raise Refused(re.search(rb"\0M([^\0]*)", body)[1].decode(), "XX000")
        return [body[6:].decode() for kind, body in answer if kind == b"D"]


class Session(socketserver.BaseRequestHandler):
    is_case_sensitive, copied, query_id = False, 0, -1

    def handle(self):
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError, struct.error):
            self.sign_in()
            with self.postgres.socket, self.postgres.stream:
                while (each := receive(self.incoming))[0] == b"Q":
                    self.answer(Masked(each[1][:-1].decode()))
                self.request.sendall(error("only the simple query protocol", "0A000"))

    def sign_in(self):
        start = lambda: self.incoming.read(struct.unpack("!i", self.incoming.read(4))[0] - 4)
        self.incoming = self.request.makefile("rb")
        if (body := start()) == TLS_REQUEST:
            self.request.sendall(b"S")
            self.request = TLS.wrap_socket(self.request, server_side=True)
            self.incoming = self.request.makefile("rb")
            body = start()
        words = body[4:].decode().split("\0")
        given = dict(zip(words[::2], words[1::2]))
        self.request.sendall(message(b"R", struct.pack("!i", 3)))
        if receive(self.incoming)[1][:-1].decode() != SECRET or int(given.get("extra_float_digits", 0)) > 2:
            self.request.sendall(error("password authentication failed", "28000"))
            raise ConnectionError
        self.postgres = Postgres(given["database"])
        self.postgres.values(f"SET standard_conforming_strings = off; SET client_min_messages = error; SET extra_float_digits = 2")
        self.request.sendall(self.postgres.greeting + message(b"Z", b"I"))

    def answer(self, sql):
        self.is_case_sensitive |= "enable_case_sensitive_identifier TO true" in sql.text
        if not self.is_case_sensitive:
            sql.quoted = [each.lower() if each[0] == '"' else each for each in sql.quoted]
        text = sql.text.replace("pg_last_copy_count()", str(self.copied))
        text = re.sub(r"(pg_last|last_user)_query_id\(\)", str(self.query_id), text)
        if re.match(r"(COPY|INSERT|UPDATE|DELETE|WITH|SELECT\s.*\bFROM \")", text, re.S):
            self.query_id = next(QUERY_IDS)
        pending = bytearray()
        try:
            if text.startswith("COPY"):
                answer = self.copy(sql)
            else:
                self.refuse_widening(sql)
                parts = (for_postgres(part.strip(), self.postgres.status != b"I") for part in text.split(";"))
                answer = self.postgres.send(sql.restored("; ".join(parts)))
            for each in answer:
                pending += message(*each)
                if len(pending) > 1 << 16:
                    self.request.sendall(pending)
                    pending.clear()
        except Refused as refusal:
            pending += error(refusal, refusal.state)
        self.request.sendall(pending + message(b"Z", self.postgres.status))

    def refuse_widening(self, sql):
        if found := re.match(r"ALTER TABLE (\S+) ALTER COLUMN (\S+) TYPE", sql.text):
            table, column = sql.restored(found[1]), sql.value(found[2])
            if self.postgres.values(
                f"SELECT 1 FROM pg_attribute WHERE attrelid = CAST($${table}$$ AS regclass) AND attname = $${column}$$ AND (atthasdef "
                f"OR attstattarget = 1 OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND attnum = ANY (conkey)))"
            ):
                raise Refused(f'cannot alter column "{column}" with a default, a constraint or that encoding', "0A000")

    def copy(self, sql):
        table = sql.restored(sql.text.split()[1])
        described = self.postgres.values(
            f"SELECT attname || '|' || format_type(atttypid, atttypmod) FROM pg_attribute "
            f"WHERE attrelid = CAST($${table}$$ AS regclass) AND attnum > 0 ORDER BY attnum"
        )
        try:
            lines = list(redshift_copy.lines(sql, [column.rsplit("|", 1) for column in described], MINIO_PORT))
        except redshift_copy.LoadError as failure:
            row = ", ".join(f"$${cell}$$" for cell in failure.args)
            self.postgres.values(f"INSERT INTO information_schema.sys_load_error_detail VALUES ({row})")
            raise Refused("Load into table failed. Check 'sys_load_error_detail' system table for details.", "XX000") from None
        self.postgres.values(f"COPY {table} FROM STDIN (FORMAT csv)", "".join(lines).encode())
        self.copied = len(lines)
        return [(b"C", b"COPY\0")]


TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
TLS.load_cert_chain("server.crt", "server.key")
admin = Postgres("postgres")
# Redshift sorts by code point.
admin.values("CREATE DATABASE redshift TEMPLATE template0 LOCALE_PROVIDER libc LOCALE 'C.UTF-8'")
template = Postgres("redshift")
template.values(Path(__file__).with_name("redshift.sql").read_text())
template.socket.sendall(message(b"X"))
admin.values("CREATE DATABASE dev TEMPLATE redshift")
socketserver.ThreadingTCPServer.request_queue_size = 64
socketserver.ThreadingTCPServer.allow_reuse_address = True
serve(socketserver.ThreadingTCPServer(("127.0.0.1", PORT), Session))
