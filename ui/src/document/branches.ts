// The arrows out of a step that branches. Its settings list the steps on each path, and must follow its arrows.
import type { Step } from "../api/generated";
import { stepInfo } from "../api/registry";
import { type Schema, textOf, withValue } from "./schema";

/** `mark` is written on the arrow. */
export const BRANCHES = {
  success: { label: "On success", mark: "success", help: "Followed if every step before the branch has succeeded." },
  failure: { label: "On failure", mark: "failure", help: "Followed if a step before the branch has failed." },
  true: { label: "True", mark: "True", help: "Followed if the step's answer is true." },
  false: { label: "False", mark: "False", help: "Followed if the step's answer is false." },
  always: { label: "Always", mark: "always", help: "Followed in both cases." },
};

export type Branch = keyof typeof BRANCHES;

/** The settings that list a path's steps, each with its path. */
export function pathsOf({ type }: Pick<Step, "type">): [key: string, path: Branch][] {
  const properties = Object.entries((stepInfo(type)?.schema as Schema | undefined)?.properties ?? {});
  return properties.flatMap(([key, { "x-path": path }]) => (path ? [[key, path]] : []));
}

/** What an arrow out of a step that branches can be: one of its two paths, or both. */
export const branchesOf = (step: Pick<Step, "type">): Branch[] => [...pathsOf(step).map(([, path]) => path), "always"];

function listAt({ settings }: Step, key: string): string[] {
  const list = settings[key];
  return Array.isArray(list) ? list.map(textOf) : [];
}

export const listedBy = (step: Step) => pathsOf(step).flatMap(([key]) => listAt(step, key));

/** One that is in no list lies on the first path. Undefined if the step does not branch. */
export function branchOf(step: Step | undefined, follower: string): Branch | undefined {
  const paths = step ? pathsOf(step) : [];
  if (!step || paths.length === 0) return undefined;
  const [first, second] = paths.filter(([key]) => listAt(step, key).includes(follower));
  return second ? "always" : (first ?? paths[0])?.[1];
}

/** Gives the same step if no list changes. */
function withLists(step: Step, change: (list: string[], path: Branch) => string[]): Step {
  return pathsOf(step).reduce((now, [key, path]) => {
    const list = listAt(now, key);
    const next = change(list, path);
    return next.length === list.length ? now : { ...now, settings: withValue(now.settings, key, next) };
  }, step);
}

export function withBranch(step: Step, follower: string, branch: Branch | undefined): Step {
  return withLists(step, (list, path) => {
    if (branch !== path && branch !== "always") return list.filter((id) => id !== follower);
    return list.includes(follower) ? list : [...list, follower];
  });
}

export const withoutFollowers = (step: Step, isGone: (id: string) => boolean) =>
  withLists(step, (list) => list.filter((id) => !isGone(id)));
