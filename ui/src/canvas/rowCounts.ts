// How many rows leave a step. A count runs a query on the platform, so only a request starts one.
import { asApiError, call, cancellable } from "../api/call";
import type { Job } from "../api/generated";
import { useSession } from "../api/session";
import { downstream } from "../document/graph";
import { currentJob, useDocument } from "../document/store";
import { currentCanvas, type RowCount, useCanvas } from "./store";

export const useRowCount = (step: string) => useCanvas(({ rowCounts }) => rowCounts.get(step));
export const isCounting = ({ rowCounts } = currentCanvas()) =>
  [...rowCounts.values()].some((count) => "waiting" in count);

// One query at a time, however many are asked for.
let turn: Promise<void> = Promise.resolve();

function record(step: string, count: RowCount) {
  useCanvas.setState(({ rowCounts: counts }) => ({ rowCounts: new Map(counts).set(step, count) }));
}

function forget(isStale: (step: string, count: RowCount) => boolean) {
  const counts = new Map(currentCanvas().rowCounts);
  for (const [step, count] of counts) {
    if (!isStale(step, count)) continue;
    if ("waiting" in count) count.waiting.abort();
    counts.delete(step);
  }
  if (counts.size < currentCanvas().rowCounts.size) useCanvas.setState({ rowCounts: counts });
}

export const stopCounting = () => forget((_, count) => "waiting" in count);

export function countRows(steps: string[]) {
  const wanted = new Map(steps.map((step) => [step, { waiting: new AbortController() }]));
  forget((step) => wanted.has(step));
  useCanvas.setState(({ rowCounts: counts }) => ({ rowCounts: new Map([...counts, ...wanted]) }));
  for (const [step, { waiting }] of wanted) {
    turn = turn.then(async () => {
      if (waiting.signal.aborted) return;
      const count = await cancellable(waiting.signal, (token) =>
        call("count_rows", { job: currentJob(), step, token }),
      ).then(
        (rows) => ({ rows }),
        (error: unknown) => ({ problems: asApiError(error).problems }),
      );
      if (!waiting.signal.aborted) record(step, count);
    });
  }
}

/** The steps whose rows may differ between two versions of a job. */
function affected(before: Job, now: Job): Set<string> {
  const later = new Map(now.steps.map((step) => [step.id, step]));
  const changed = before.steps.filter((step) =>
    (["type", "from", "settings", "disabled"] as const).some((part) => later.get(step.id)?.[part] !== step[part]),
  );
  return downstream(
    before,
    changed.map(({ id }) => id),
  );
}

const OF_ALL_ROWS = ["connection", "dialect", "variables", "cycle"] as const;

/** Drops each count once it may be wrong. Gives the function that ends this. */
export function watchRowCounts(): () => void {
  const forgetAll = () => forget(() => true);
  const stops = [
    useSession.subscribe((now, before) => now.dataVersion !== before.dataVersion && forgetAll()),
    useDocument.subscribe(({ job }, { job: before }) => {
      if (job === before || currentCanvas().rowCounts.size === 0) return;
      if (!job || !before || OF_ALL_ROWS.some((key) => job[key] !== before[key])) return forgetAll();
      const stale = affected(before, job);
      forget((step) => stale.has(step));
    }),
    forgetAll,
  ];
  return () => stops.forEach((stop) => stop());
}
