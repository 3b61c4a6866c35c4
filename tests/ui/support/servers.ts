// Sources for the tests of connections, browsing and loading.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { firstLine, ROOT, type Sandbox } from "./sandbox";

/** The connection `crm`, with two tables and a view. */
export function addCrm(sandbox: Sandbox) {
  sandbox.addSqlite(
    "crm",
    "create table customers (id integer primary key, name text, version integer)",
    "insert into customers values (1, 'Ada', 1), (2, 'Grace', 2), (3, 'Alan', 3)",
    "create table orders (id integer primary key, customer_id integer)",
    "insert into orders values (10, 1), (11, 2)",
    "create view regulars as select name from customers",
  );
}

/** A port that no database answers on. `reached` resolves when something first connects. */
export async function brokenServer(manner: "hangs up" | "stays silent") {
  const sockets: Socket[] = [];
  const server = createServer((socket) => {
    sockets.push(socket.on("error", () => undefined));
    if (manner === "hangs up") socket.destroy();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const { port } = server.address() as AddressInfo;
  return { port, url: `postgres://ada@127.0.0.1:${port}/shop`, reached: once(server, "connection") };
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Starts one of tests/servers in a new folder, which it removes when its input closes. */
async function startServer(name: string, ...ports: number[]): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), `tutti-${name}-`));
  const server = spawn(join(ROOT, "tests/servers", name), [folder, ...ports.map(String)], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  onTestFinished(async () => {
    server.stdin.end();
    await ended;
  });
  await firstLine(server.stdout, name);
  return folder;
}

/** A real SSH server on loopback. Its keys are in `folder`. */
export async function startSshd() {
  const port = await freePort();
  return { folder: await startServer("sshd", port), port };
}

/** A real MongoDB on loopback. Gives the URL of its database `shop`. */
export async function startMongodb(): Promise<string> {
  const port = await freePort();
  await startServer("mongodb", port);
  return `mongodb://127.0.0.1:${port}/shop`;
}

/** A real PostgreSQL on loopback, whose log can be followed. Gives the URL by which a user reaches it. */
export async function startPostgres(): Promise<(user: string) => string> {
  const port = await freePort();
  await startServer("postgres", port);
  return (user) => `postgres://${user}@127.0.0.1:${port}/postgres?sslmode=disable`;
}

/** A real mail server on loopback. */
export async function startSmtp() {
  const port = await freePort();
  const folder = await startServer("smtp", port);
  const mails = () =>
    readdirSync(folder).flatMap((name) => (name.endsWith(".eml") ? readFileSync(join(folder, name), "utf8") : []));
  return { url: `smtp://127.0.0.1:${port}`, mails };
}

/** A real Spark on loopback, which shares this machine's folders. Gives its URL. */
export async function startSpark(): Promise<string> {
  const port = await freePort();
  await startServer("spark", port, await freePort());
  return `sc://127.0.0.1:${port}`;
}

/** A stand-in for HDFS that holds these files, each under `root`. */
export async function startHdfs(files: Record<string, string>) {
  const port = await freePort();
  const root = join(await startServer("webhdfs", port, await freePort()), "files");
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return { root, url: `hdfs://tester@127.0.0.1:${port}` };
}
