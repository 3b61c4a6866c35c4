// How two versions of a job differ.
import type { Job, Step } from "../api/generated";
import { stepInfo } from "../api/registry";
import type { Schema } from "../document/schema";
import { type Fields, isEmpty, isEquivalent, isRecord, keysOfBoth, ownValue } from "../kit/equality";

export type Change = "added" | "removed" | "changed" | "same";
export type Line = { text: string; differs: boolean };
export type SettingChange = { title: string; before: Line[]; after: Line[] };
export type StepChange = { step: Step; change: Change; settings: SettingChange[] };
export type Difference = { job: SettingChange[]; steps: StepChange[]; moved: boolean };

const TITLES: Record<string, string> = { from: "Inputs", after: "Runs after", dialect: "SQL dialect" };

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  return isRecord(value) ? linesOf(value).join(", ") : String(value);
}

/** A line for each item of a list, so that one new column does not mark all that follow it. */
function linesOf(value: unknown): string[] {
  if (isEmpty(value)) return [];
  if (Array.isArray(value)) return value.map(inline);
  if (!isRecord(value)) return String(value).split("\n");
  return Object.entries(value).flatMap(([key, item]) => (isEmpty(item) ? [] : `${key}: ${inline(item)}`));
}

function compareLines(before: string[], after: string[]): Omit<SettingChange, "title"> {
  const mark = (lines: string[], others: Set<string>) => lines.map((text) => ({ text, differs: !others.has(text) }));
  const marked = { before: mark(before, new Set(after)), after: mark(after, new Set(before)) };
  if ([...marked.before, ...marked.after].some(({ differs }) => differs)) return marked;
  // The same lines, in another order.
  const byPlace = (lines: string[], others: string[]) =>
    lines.map((text, at) => ({ text, differs: text !== others[at] }));
  return { before: byPlace(before, after), after: byPlace(after, before) };
}

function compareValues(before: Fields, after: Fields, schema?: Schema): SettingChange[] {
  return keysOfBoth(before, after).flatMap((key) => {
    const [old, now] = [ownValue(before, key), ownValue(after, key)];
    if (isEquivalent(old, now)) return [];
    const plain = key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");
    const title = schema?.properties?.[key]?.title ?? (Object.hasOwn(TITLES, key) ? TITLES[key]! : plain);
    return { title, ...compareLines(linesOf(old), linesOf(now)) };
  });
}

function compareSteps(before: Step | undefined, after: Step | undefined): StepChange {
  const step = (after ?? before)!;
  const own = (step?: Step) => ({ ...step, id: null, settings: null });
  const settings = [
    ...compareValues(own(before), own(after)),
    ...compareValues(before?.settings ?? {}, after?.settings ?? {}, stepInfo(step.type)?.schema as Schema | undefined),
  ];
  return { step, settings, change: !before ? "added" : !after ? "removed" : settings.length > 0 ? "changed" : "same" };
}

export function compare(before: Job, after: Job): Difference {
  const byId = (job: Job) => new Map(job.steps.map((step) => [step.id, step]));
  const [old, now] = [byId(before), byId(after)];
  const own = (job: Job) => ({ ...job, name: null, steps: null, layout: null });
  return {
    job: compareValues(own(before), own(after)),
    steps: [...new Set([...now.keys(), ...old.keys()])].map((id) => compareSteps(old.get(id), now.get(id))),
    moved: !isEquivalent(before.layout, after.layout),
  };
}
