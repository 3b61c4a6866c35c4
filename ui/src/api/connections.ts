import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { isOnEngine } from "./access";
import type { ConnectionInfo, ConnectionKind } from "./generated";
import { connectionKindsQuery, connectionsQuery } from "./project";
import { cached } from "./queryClient";

/** Every project has it, and it cannot be changed. */
export const BUILT_IN = "local";

/** Stands for a connection where this machine's files are browsed. */
export const THIS_MACHINE: ConnectionInfo = {
  name: ".",
  kind: "machine",
  url: "The project's folder",
  is_overridden: false,
  is_store: true,
  has_folders: true,
};

export const titleOf = (name: string) =>
  name !== THIS_MACHINE.name ? name : isOnEngine() ? "The engine's machine" : "This machine";

/** Of all the stores, only it runs scripts and carries tunnels. */
export const isHost = ({ kind }: { kind: string }) => kind === "ssh";

/** A web API has neither tables nor files: it only answers requests. */
export const isWebApi = ({ kind }: { kind: string }) => kind === "https";

export const hasTables = (connection: ConnectionInfo) => !connection.is_store && !isWebApi(connection);

/** A warehouse can load files from it. */
export const canStage = ({ kind }: { kind: string }) => kind === "s3" || kind === "azure";

/** What a connection is wanted for, and the kinds that serve it. */
export const KINDS_FOR = {
  any: () => true,
  platform: (kind: ConnectionKind) => kind.is_platform,
  database: (kind: ConnectionKind) => kind.is_database,
  store: (kind: ConnectionKind) => kind.is_store,
  host: isHost,
  web: isWebApi,
};

export type Purpose = keyof typeof KINDS_FOR;

export type Connections = { connections: ConnectionInfo[]; kinds: ConnectionKind[] };

export function useConnections(): Connections {
  const connections = useQuery(connectionsQuery).data;
  const kinds = useQuery(connectionKindsQuery).data;
  return useMemo(() => ({ connections: connections ?? [], kinds: kinds ?? [] }), [connections, kinds]);
}

export const currentConnections = () => cached(connectionsQuery) ?? [];

export function kindOf({ connections, kinds }: Connections, name: string): ConnectionKind | undefined {
  const wanted = connections.find((connection) => connection.name === name)?.kind;
  return kinds.find(({ kind }) => kind === wanted);
}

export const isStore = ({ connections }: Connections, name: string) =>
  connections.some((connection) => connection.name === name && connection.is_store);

/** It has folders beside its tables, which are reached only by their whole paths. */
export const isCluster = ({ connections }: Connections, name: string) =>
  connections.some((connection) => connection.name === name && connection.has_folders && !connection.is_store);

export function platformOptions(known: Connections): { value: string; label: string }[] {
  return known.connections.flatMap(({ name }) => {
    const kind = kindOf(known, name);
    return kind?.is_platform ? [{ value: name, label: `${name} (${kind.label})` }] : [];
  });
}

/** Whether a kind of database is a file on this machine, rather than a server. */
export const isFile = (kind: ConnectionKind | undefined) => kind?.fields[0]?.widget === "path";

/** `base`, numbered if a connection has that name. */
export function freeName(base: string): string {
  const taken = new Set(currentConnections().map(({ name }) => name));
  let name = base;
  for (let suffix = 2; taken.has(name); suffix++) name = `${base}_${suffix}`;
  return name;
}

/** `github` for `https://api.github.com`. */
export function nameOfServer(url: string): string {
  const labels = /^https?:\/\/([^/:]*)/.exec(url)?.[1]?.split(".") ?? [];
  const own = labels.slice(0, -1).filter((label) => /^[a-z]/.test(label) && !["api", "www", "co"].includes(label));
  return own.at(-1)?.replaceAll("-", "_") ?? "api";
}
