import { useMay } from "../api/access";
import { call, cancellable } from "../api/call";
import type { JsonTree } from "../api/generated";
import { invalidate } from "../api/invalidation";
import type { Query } from "../api/queryClient";
import { stepInfo } from "../api/registry";
import { useReply } from "../api/useReply";
import { reanalyze } from "../document/analysis";
import { connectedInputs, fingerprint, upTo } from "../document/graph";
import { keysWithWidget, textOf } from "../document/schema";
import { currentJob, useDocument } from "../document/store";
import { useStep } from "./context";

const TYPING_PAUSE_MS = 400;

/** The widgets of one form share a reply, for as long as `subject` stays the same. */
function treeQuery(step: string, subject: unknown[]): Query<JsonTree> {
  return {
    queryKey: ["json_tree", ...subject],
    // Like any preview, it teaches the back end the columns of a server's tables.
    queryFn: ({ signal }) =>
      cancellable(signal, (token) => call("json_tree", { job: upTo(currentJob(), step), step, token })).finally(
        reanalyze,
      ),
    staleTime: Infinity,
    retryOnMount: false,
  };
}

/** What a preview of the step's input finds in its column of JSON. A tick changes nothing that this depends on. */
export function useJsonTree() {
  const step = useStep();
  const mayAsk = useMay("json_tree");
  const keyOf = (widget: string) => keysWithWidget(stepInfo(step.type)?.schema, widget)[0] ?? "";
  const arrayKey = keyOf("json_array");
  const [column, array] = [keyOf("column"), arrayKey].map((key) => textOf(step.settings[key]).trim());
  const [input] = connectedInputs(step);
  const logic = useDocument(({ job }) => job && input !== undefined && fingerprint(job, input));
  const query = mayAsk && logic && column ? treeQuery(step.id, [logic, column, array]) : null;
  const { data, error, loading } = useReply(query, TYPING_PAUSE_MS);
  return {
    mayAsk,
    input,
    column,
    array,
    arrayKey,
    loading,
    // The last reply outlives its query.
    tree: query ? data : undefined,
    error: query ? error : undefined,
    askAgain: () => invalidate(["json_tree"]),
  };
}
