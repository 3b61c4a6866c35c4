import { Graph, layout } from "@dagrejs/dagre";
import type { Job, Step } from "../api/generated";
import { arrowsOf } from "./graph";

export type Point = [number, number];

export const STEP_SIZE = { width: 184, height: 56 };
const GAP = { x: 48, y: 44 };

export function positionOf(positions: Job["layout"], id: string): Point | undefined {
  // "constructor" is a valid step id.
  return Object.hasOwn(positions, id) ? positions[id] : undefined;
}

function arrange(steps: Step[], [left, top]: Point): Job["layout"] {
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep: GAP.x, nodesep: GAP.y });
  const key = (id: string) => `step:${id}`;
  for (const { id } of steps) graph.setNode(key(id), { ...STEP_SIZE });
  for (const { source, target } of arrowsOf(steps)) {
    if (source !== target) graph.setEdge(key(source), key(target), {});
  }
  layout(graph);
  return Object.fromEntries(
    steps.map(({ id }) => {
      const { x, y } = graph.node(key(id));
      return [id, [Math.round(left + x - STEP_SIZE.width / 2), Math.round(top + y - STEP_SIZE.height / 2)]];
    }),
  );
}

export function arrangeAll(job: Job): Job {
  return job.steps.length === 0 ? job : { ...job, layout: arrange(job.steps, [0, 0]) };
}

function taken(job: Job): Point[] {
  return job.steps.map(({ id }) => positionOf(job.layout, id)).filter((point) => point !== undefined);
}

/** Lays out the steps that have no position, below those that have one. */
export function placeMissing(job: Job): Job {
  const missing = job.steps.filter(({ id }) => !positionOf(job.layout, id));
  if (missing.length === 0) return job;
  const placed = taken(job);
  if (placed.length === 0) return arrangeAll(job);
  const left = Math.min(...placed.map(([x]) => x));
  const top = Math.max(...placed.map(([, y]) => y)) + STEP_SIZE.height + GAP.y;
  return { ...job, layout: { ...job.layout, ...arrange(missing, [left, top]) } };
}

export const rightOf = ([x, y]: Point): Point => [x + STEP_SIZE.width + GAP.x, y];

/** The first place at or below `near` that no step covers. */
export function freeSpot(job: Job, near: Point): Point {
  const placed = taken(job);
  const spot: Point = [...near];
  const covers = ([x, y]: Point) =>
    Math.abs(x - spot[0]) < STEP_SIZE.width && Math.abs(y - spot[1]) < STEP_SIZE.height + GAP.y / 2;
  while (placed.some(covers)) spot[1] += STEP_SIZE.height + GAP.y;
  return spot;
}
