// Stored jobs that other jobs use as one step: making one, adding one, and following its changes.
import { call } from "../api/call";
import type { StepInfo } from "../api/generated";
import { invalidateRows, mutate } from "../api/invalidation";
import { currentJobs, jobsQuery } from "../api/project";
import { onData } from "../api/queryClient";
import { stepInfo } from "../api/registry";
import { enqueue, rewrite } from "./actions";
import type { StepFactory } from "./adding";
import { reanalyze } from "./analysis";
import { keysWithWidget } from "./schema";
import { currentJob, edit, jobIfOpen, select } from "./store";

/** Whether steps of this kind give the rows of a stored job, where others only run one. */
export const usesComponent = (info: StepInfo | undefined) =>
  !!info?.output && keysWithWidget(info.schema, "job").length > 0;

export function componentStep(name: string): StepFactory {
  return () => enqueue((job) => call("step_for_component", { job, name }));
}

/** Stores the steps as a job, and selects the step that takes their place. Undo leaves that job stored. */
export function makeComponent(steps: string[], name: string): Promise<void> {
  return rewrite(
    (job) => mutate("make_component", { job, steps, name }),
    (change) => {
      const others = new Set(currentJob().steps.flatMap(({ id }) => (steps.includes(id) ? [] : id)));
      edit(change);
      select({ steps: currentJob().steps.flatMap(({ id }) => (others.has(id) ? [] : id)) });
    },
  );
}

/** A component may use others, so a change to any other job may change the open one's columns and rows. */
export function startFollowingComponents() {
  let last = new Map<string, number>();
  onData(jobsQuery.queryKey, () => {
    const [job, before, now] = [jobIfOpen(), last, new Map(currentJobs().map((each) => [each.name, each.revision]))];
    last = now;
    if (!job?.steps.some(({ type }) => usesComponent(stepInfo(type)))) return;
    const names = [...before.keys(), ...now.keys()];
    if (!names.some((name) => name !== job.name && before.get(name) !== now.get(name))) return;
    reanalyze();
    invalidateRows();
  });
}
