// What must be read again after each change.

import type { QueryKey } from "@tanstack/react-query";
import type { Command } from "./access";
import { call, type Request } from "./call";
import { connectionsQuery, enginesQuery, environmentsQuery, filesQuery, jobsQuery } from "./project";
import { type Query, queryClient, refetch } from "./queryClient";
import { useSession } from "./session";

const CONNECTIONS: Command[] = ["list_connections", "list_environments"];

/** For each command that changes something, the commands whose replies it makes stale. */
const STALE_AFTER = {
  save_connection: CONNECTIONS,
  rename_connection: CONNECTIONS,
  duplicate_connection: CONNECTIONS,
  remove_connection: CONNECTIONS,
  save_environment: ["list_environments"],
  remove_environment: ["list_environments"],
  save_engine: ["list_engines", "app_state"],
  remove_engine: ["list_engines"],
  import_files: ["list_jobs", "list_connections"],
  import_sql: ["list_jobs"],
  import_dbt: ["list_jobs"],
  make_component: ["list_jobs"],
  keep_in_git: ["poll_files"],
  change_watermark: ["list_watermarks"],
  drop_slot: ["list_slots"],
  set_catalogs: ["quality"],
  save_tests: ["list_tests"],
  remove_test: ["list_tests"],
  add_user: ["list_users"],
  revoke_user: ["list_users"],
} satisfies Partial<Record<Command, Command[]>>;

const PROJECT_LISTS: Query<unknown>[] = [jobsQuery, connectionsQuery, environmentsQuery, enginesQuery, filesQuery];

/** Sends the queries whose keys start so again. What they showed stays until the replies come. */
export function invalidate(queryKey: QueryKey) {
  // A first request would otherwise be left to finish, and may be older than the change.
  void queryClient.cancelQueries({ queryKey }, { silent: true });
  void queryClient.invalidateQueries({ queryKey, refetchType: "all" });
}

/** Makes a change. It resolves once the project's lists show it, while other queries may still be loading. */
export async function mutate<C extends keyof typeof STALE_AFTER>(command: C, request: Request<C>, send = call) {
  const reply = await send(command, request);
  const stale: Command[] = STALE_AFTER[command];
  await Promise.all(
    stale.map((name) => {
      const list = PROJECT_LISTS.find(({ queryKey }) => queryKey[0] === name);
      return list ? refetch(list) : invalidate([name]);
    }),
  );
  return reply;
}

/** After tables may have come or gone, in one connection or in any. */
export const invalidateTables = (connection?: string) =>
  invalidate(connection === undefined ? ["browse"] : ["browse", connection]);

/** After something outside the open job has changed what its steps give, such as a component. */
export const invalidateRows = () => useSession.setState(({ dataVersion }) => ({ dataVersion: dataVersion + 1 }));

/** After a run has ended, or another environment has come into use. */
export function invalidateData() {
  invalidateRows();
  invalidateTables();
  invalidate(["quality"]);
  invalidate(["list_watermarks"]);
}
