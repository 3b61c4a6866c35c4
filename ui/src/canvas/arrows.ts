// What an arrow carries, in words.
import type { Job, StepAnalysis } from "../api/generated";
import { canCarryRows } from "../document/actions";
import { type Branch, BRANCHES, branchesOf, branchOf } from "../document/branches";
import { type Arrow, findStep } from "../document/graph";
import { counted } from "../kit/format";

export const ARROW_TYPES = {
  rows: { label: "Rows", help: "Rows that stay on the job's platform, as a part of one query." },
  stream: { label: "Stream", help: "Rows that are streamed from another system." },
  files: { label: "Files", help: "A list of files, for the next step to read, copy or move." },
  order: { label: "Order only", help: "No rows. The second step waits for the first." },
  ...BRANCHES,
};

export type ArrowType = keyof typeof ARROW_TYPES;

/** The path that an arrow lies on, if it leaves a step that branches. */
export function branchAt(job: Job | null, { source, target, kind }: Arrow): Branch | undefined {
  return job && kind === "after" ? branchOf(findStep(job, source), target) : undefined;
}

/** The path that a switch would put the arrow on. */
export function otherBranch(job: Job, arrow: Arrow): Branch | undefined {
  const [source, branch] = [findStep(job, arrow.source), branchAt(job, arrow)];
  return source && branch && branchesOf(source).find((other) => other !== branch);
}

export function arrowTypeOf({ kind }: Arrow, source: StepAnalysis | undefined, branch: Branch | undefined): ArrowType {
  if (kind === "after") return branch ?? "order";
  return source?.gives === "stream" || source?.gives === "files" ? source.gives : "rows";
}

/** What one row of a step's output stands for. */
export const unitOf = (source: StepAnalysis | undefined) => (source?.gives === "files" ? "file" : "row");

export function describeColumns({ columns, open }: StepAnalysis): string {
  if (columns.length === 0) return "columns not known yet";
  return `${open ? "at least " : ""}${counted(columns.length, "column")}`;
}

export function canSwitch(job: Job, arrow: Arrow): boolean {
  const [source, target] = [findStep(job, arrow.source), findStep(job, arrow.target)];
  return !!source && !!target && (arrow.kind === "from" || canCarryRows(source, target));
}
