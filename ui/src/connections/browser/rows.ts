// The tree as the flat list of rows that is drawn.
import { call } from "../../api/call";
import { type Connections, hasTables, isWebApi, THIS_MACHINE, titleOf } from "../../api/connections";
import type { BrowseNode, ConnectionInfo, Problem } from "../../api/generated";
import type { Source, Table } from "../../api/tables";
import type { StepFactory } from "../../document/adding";
import { requestStep } from "../../document/requests";
import { childId, closeBranch, openBranch, type Pin, rootId } from "../tree";
import { stepFor } from "./tables";
import type { Branch } from "./useBranches";

type Place = { id: string; parent: string | null; level: number; position: number; siblings: number };
type Item = Place & { source: Source; branch: Branch | undefined };

export type ConnectionRow = Item & { type: "connection"; connection: ConnectionInfo };
/** `catalog` is the name of its parent, if that is one. */
export type NodeRow = Item & { type: "node"; node: BrowseNode; found: boolean; isPinned: boolean; catalog?: string };
/** Stands below a web API, which has nothing to list. */
export type RequestRow = Place & { type: "request"; source: Source };
/** Says something about its parent's branch, which has this `source`. */
export type NoteRow = Place & { type: "note"; source: Source; text: string; problem?: Problem; offline?: boolean };
export type Row = ConnectionRow | NodeRow | RequestRow | NoteRow;

/** As many as `search_tables` gives. */
const MAX_FOUND = 500;

function folderOf({ path }: Pin): BrowseNode {
  return { kind: "folder", name: path.slice(path.lastIndexOf("/") + 1), path, type: null, key: false };
}

export function rowsOf(known: Connections, branches: Map<string, Branch>, search: string, pins: Pin[]): Row[] {
  const connections = [...known.connections, THIS_MACHINE].filter((each) => !search || hasTables(each));
  const rows: Row[] = [];

  const addBelow = (owner: ConnectionRow | NodeRow, knownOffline: boolean, pinned: BrowseNode[] = []) => {
    const { id: parent, level: above, branch } = owner;
    if (!branch) return;
    const { source, nodes, offline, failure, loading } = branch;
    const level = above + 1;
    const note = (name: string, content: Pick<NoteRow, "text" | "problem" | "offline">) =>
      rows.push({ type: "note", id: `${parent} ${name}`, parent, level, position: 1, siblings: 1, source, ...content });

    const addNode = (node: BrowseNode, index: number) => {
      const id = childId(parent, node.kind === "column" ? node.name : node.path);
      const row: NodeRow = {
        type: "node",
        id,
        parent,
        level,
        position: index + 1,
        siblings: pinned.length + (nodes?.length ?? 0),
        node,
        found: !!source.search,
        isPinned: index < pinned.length,
        catalog: owner.type === "node" && owner.node.kind === "catalog" ? owner.node.name : undefined,
        source: { connection: source.connection, path: node.path },
        branch: branches.get(id),
      };
      rows.push(row);
      addBelow(row, knownOffline || offline !== null);
    };

    pinned.forEach(addNode);
    if (offline && !knownOffline)
      note("offline", { text: "Offline: showing stored metadata", problem: offline, offline: true });
    if (failure) note("failure", { text: failure.cause, problem: failure });
    else if (!nodes?.length) note("empty", { text: loading ? "Loading…" : source.search ? "No match" : "Empty" });
    nodes?.forEach((node, index) => addNode(node, pinned.length + index));
    if (source.search && nodes?.length === MAX_FOUND) note("more", { text: "Type more to find the others" });
  };

  connections.forEach((connection, index) => {
    const id = rootId(connection.name, search);
    const row: ConnectionRow = {
      type: "connection",
      id,
      parent: null,
      level: 1,
      position: index + 1,
      siblings: connections.length,
      connection,
      source: { connection: connection.name, path: null, search },
      branch: branches.get(id),
    };
    rows.push(row);
    if (isWebApi(connection)) {
      const place = { id: `${id} request`, parent: id, level: 2, position: 1, siblings: 1 };
      if (row.branch) rows.push({ type: "request", ...place, source: row.source });
      return;
    }
    const own = pins.filter((pin) => !search && connection.has_folders && pin.connection === connection.name);
    addBelow(row, false, own.map(folderOf));
  });
  return rows;
}

export function canOpen(row: Row): boolean {
  return row.type === "connection" || (row.type === "node" && row.node.kind !== "column" && row.node.kind !== "file");
}

export const nameOf = (row: ConnectionRow | NodeRow) =>
  row.type === "node" ? row.node.name : titleOf(row.connection.name);

export function isInStore(row: ConnectionRow | NodeRow): boolean {
  return row.type === "connection" ? row.connection.is_store : row.node.kind === "folder" || row.node.kind === "file";
}

export const isApi = (row: Row) => row.type === "connection" && isWebApi(row.connection);

/** A store's files, a catalog and its schemas have none to refresh. They can only be listed again. */
export function hasMetadata(row: ConnectionRow | NodeRow): boolean {
  if (isApi(row)) return false;
  return !isInStore(row) && !(row.type === "node" && (row.node.kind === "catalog" || row.catalog !== undefined));
}

export const isOpen = (row: Row) => "branch" in row && row.branch !== undefined;

export function toggle(row: Row) {
  if (!("branch" in row) || !canOpen(row)) return;
  if (row.branch) closeBranch(row.id);
  else openBranch(row.id, row.source);
}

export function retry({ parent, source, problem }: NoteRow) {
  if (problem && parent !== null) openBranch(parent, source);
}

export function tableOf(row: Row): Table | undefined {
  if (row.type !== "node" || (row.node.kind !== "table" && row.node.kind !== "view")) return undefined;
  return { connection: row.source.connection, path: row.node.path };
}

/** Makes the step that reads a table, a schema, a file, a folder or a web API. */
export function readerOf(row: Row): StepFactory | undefined {
  const table = tableOf(row);
  if (table) return stepFor(table);
  if (row.type === "request" || isApi(row)) return requestStep(row.source.connection);
  if (row.type !== "node") return undefined;
  const { kind, name, path } = row.node;
  const [{ connection }, { catalog }] = [row.source, row];
  if (kind === "schema") return (job) => call("step_for_schema", { job, connection, schema: name, catalog });
  if (!isInStore(row)) return undefined;
  return (job) => call("step_for_files", { job, connection, path, is_folder: kind === "folder" });
}
