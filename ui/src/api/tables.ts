// What is in a connection: schemas, tables, columns, folders and files.
import { call, cancellable } from "./call";
import { currentConnections, isWebApi } from "./connections";
import type { Listing } from "./generated";
import type { Query } from "./queryClient";

export type Table = { connection: string; path: string };

/** Where nodes come from: below `path`, or else from a search of the connection. */
export type Source = { connection: string; path: string | null; search?: string };

async function list({ connection, path, search }: Source, token: string): Promise<Listing> {
  if (currentConnections().some((each) => each.name === connection && isWebApi(each)))
    return { nodes: [], offline: null };
  if (!search) return call("browse", { connection, path, token });
  return { nodes: await call("search_tables", { connection, text: search, token }), offline: null };
}

/** It is kept until it is removed, so that a look at another pane costs no query. */
export function listingQuery(id: string, source: Source): Query<Listing> {
  return {
    queryKey: ["browse", source.connection, id],
    queryFn: ({ signal }) => cancellable(signal, (token) => list(source, token)),
    staleTime: Infinity,
    gcTime: Infinity,
    retryOnMount: false,
  };
}
