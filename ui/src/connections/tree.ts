// The open branches of the tree. Closing one forgets it, so opening it always shows what is there now.
import { create } from "zustand";
import { currentConnections, hasTables } from "../api/connections";
import { invalidate } from "../api/invalidation";
import { queryClient } from "../api/queryClient";
import { useSession } from "../api/session";
import { listingQuery, type Source } from "../api/tables";

/** A folder of a cluster, which is in the tree because it was asked for. */
export type Pin = { connection: string; path: string };

type Tree = { search: string; open: Map<string, Source>; pins: Pin[] };

const TYPING_PAUSE_MS = 250;
const SEARCH = "search";

export const useTree = create<Tree>(() => ({ search: "", open: new Map(), pins: [] }));

// An id starts with its parent's, so a branch and all below it share a prefix.
export const childId = (parent: string, name: string) => `${parent}${JSON.stringify(name)}`;

export const rootId = (connection: string, search: string) => childId(search ? SEARCH : "all", connection);

const isOpen = (id: string) => useTree.getState().open.has(id);

/** Opens a branch, or loads an open one again. */
export function openBranch(id: string, source: Source) {
  if (isOpen(id)) invalidate(listingQuery(id, source).queryKey);
  else useTree.setState(({ open }) => ({ open: new Map(open).set(id, source) }));
}

function close(isClosed: (id: string, source: Source) => boolean) {
  const open = new Map(useTree.getState().open);
  for (const [id, source] of open) {
    if (!isClosed(id, source)) continue;
    queryClient.removeQueries({ queryKey: listingQuery(id, source).queryKey });
    open.delete(id);
  }
  useTree.setState({ open });
}

export const closeBranch = (prefix: string) => close((id) => id.startsWith(prefix));

const changePins = (change: (pins: Pin[]) => Pin[]) => useTree.setState(({ pins }) => ({ pins: change(pins) }));

const without = (pins: Pin[], connection: string, path: string) =>
  pins.filter((pin) => pin.connection !== connection || pin.path !== path);

export function closeConnection(name: string) {
  close((_, { connection }) => connection === name);
  changePins((pins) => pins.filter(({ connection }) => connection !== name));
}

export function pinFolder(connection: string, path: string) {
  const root = rootId(connection, "");
  changePins((pins) => [{ connection, path }, ...without(pins, connection, path)]);
  if (!isOpen(root)) openBranch(root, { connection, path: null });
  openBranch(childId(root, path), { connection, path });
}

export function unpinFolder(connection: string, path: string) {
  closeBranch(childId(rootId(connection, ""), path));
  changePins((pins) => without(pins, connection, path));
}

let timer: ReturnType<typeof setTimeout> | undefined;

export function searchTables(search: string) {
  const show = () => {
    closeBranch(SEARCH);
    useTree.setState({ search });
    for (const { name } of search ? currentConnections().filter(hasTables) : [])
      openBranch(rootId(name, search), { connection: name, path: null, search });
  };
  clearTimeout(timer);
  if (search) timer = setTimeout(show, TYPING_PAUSE_MS);
  else show();
}

/** Closes the whole tree whenever its names may stand for other servers. */
export function startTree() {
  useSession.subscribe((now, before) => {
    if (now.scope === before.scope) return;
    searchTables("");
    close(() => true);
    changePins(() => []);
  });
}
