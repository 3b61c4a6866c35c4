// Automatic layout.
import { Graph, layout } from "@dagrejs/dagre";
import type { Group, ImpliedArrow, Job, Note, Step } from "../api/generated";
import { groupBy } from "../kit/format";
import { type Arrow, arrowsOf } from "./graph";
import {
  allItems,
  boundingBox,
  type Box,
  boxesOf,
  clearance,
  frameOf,
  GAP,
  middleOf,
  moved,
  noteBox,
  overlap,
  type Point,
  positionOf,
  shifted,
  STEP_SIZE,
} from "./layout";

/** Beyond this, untangling the arrows takes longer than a job may take to open. */
const MAX_LAYERED = 120;
/** A job with more columns than this is too small to read when all of it shows. */
const MAX_COLUMNS = 8;

function layered(steps: Step[], groups: Group[]): Map<string, Point> {
  const graph = new Graph({ compound: groups.length > 0 }).setGraph({ rankdir: "LR", ranksep: GAP.x, nodesep: GAP.y });
  const key = (id: string) => `step:${id}`;
  for (const { id } of steps) graph.setNode(key(id), { ...STEP_SIZE });
  // What follows a step such as a Branch stays next to it, or its arrows would pass behind one another's steps.
  const takesRows = new Set(steps.filter(({ from }) => from.length > 0).map(({ id }) => id));
  for (const { source, target, kind } of arrowsOf(steps)) {
    const weight = kind === "after" && !takesRows.has(source) ? 2 : 1;
    if (source !== target) graph.setEdge(key(source), key(target), { weight });
  }
  groups.forEach((group, index) => {
    const members = group.steps.map(key).filter((member) => graph.hasNode(member));
    if (members.length > 0) graph.setNode(`group:${index}`, {});
    for (const member of members) graph.setParent(member, `group:${index}`);
  });
  layout(graph);
  return new Map(steps.map(({ id }) => [id, [graph.node(key(id)).x, graph.node(key(id)).y]]));
}

/** In one pass: each step goes right of all its sources, and as level with its first as there is room. */
function inColumns(steps: Step[]): Map<string, Point> {
  const arrows = arrowsOf(steps);
  const entering = new Map(groupBy(arrows, ({ target }) => target));
  const leaving = new Map(groupBy(arrows, ({ source }) => source));
  const cells = new Map<string, Point>();
  const freeRow: number[] = [];

  const placeFrom = (start: string) => {
    const ready = [start];
    for (let id = ready.pop(); id !== undefined; id = ready.pop()) {
      if (cells.has(id)) continue;
      const sources = (entering.get(id) ?? []).map(({ source }) => cells.get(source));
      if (id !== start && sources.includes(undefined)) continue;
      const column = Math.max(-1, ...sources.map((cell) => cell?.[0] ?? -1)) + 1;
      const row = Math.max(freeRow[column] ?? 0, sources[0]?.[1] ?? Math.max(0, ...freeRow));
      cells.set(id, [column, row]);
      freeRow[column] = row + 1;
      ready.push(...(leaving.get(id) ?? []).map(({ target }) => target).reverse());
    }
  };
  for (const { id } of steps) if (!entering.has(id)) placeFrom(id);
  // What is left is in a loop, or after one.
  for (const { id } of steps) placeFrom(id);

  const { width, height } = STEP_SIZE;
  return new Map([...cells].map(([id, [column, row]]) => [id, [column * (width + GAP.x), row * (height + GAP.y)]]));
}

function isOnePiece(steps: Step[]): boolean {
  const arrows = arrowsOf(steps);
  const reached = new Set(steps.slice(0, 1).map(({ id }) => id));
  for (const id of reached) {
    for (const { source, target } of arrows) if (source === id || target === id) reached.add(source).add(target);
  }
  return reached.size === steps.length;
}

/** Mirrors a flow in which most first inputs lie below the second. That crosses no more arrows than before. */
function upright(steps: Step[], points: Map<string, Point>): Map<string, Point> {
  const own = new Map(steps.map(({ id }) => [id, points.get(id)!]));
  const leanings = steps.map(({ from }) => {
    const [first, second] = from.map((id) => own.get(id));
    return first && second ? Math.sign(first[1] - second[1]) : 0;
  });
  if (leanings.reduce((sum, each) => sum + each, 0) <= 0 || !isOnePiece(steps)) return own;
  return new Map([...own].map(([id, [x, y]]) => [id, [x, -y]]));
}

/**
 * Breaks a wide layout into lines, as a script has them. A line ends where rows end in a step, and nothing leads on
 * but that step's arrows of order.
 */
function inLines(steps: Step[], points: Map<string, Point>): Map<string, Point> {
  const xOf = (id: string) => points.get(id)![0];
  const columns = [...new Set(steps.map(({ id }) => xOf(id)))].sort((one, other) => one - other);
  if (columns.length <= MAX_COLUMNS) return upright(steps, points);
  const arrows = arrowsOf(steps);
  const leaving = (x: number) => arrows.filter(({ source, target }) => xOf(source) <= x && xOf(target) > x);
  const endsLine = (x: number) => {
    const [last, ...others] = steps.filter(({ id }) => xOf(id) === x);
    const isOrder = ({ source, kind }: Arrow) => kind === "after" && source === last!.id;
    return others.length === 0 && last!.from.length > 0 && leaving(x).every(isOrder);
  };
  const ends = columns.filter((x) => x === columns.at(-1) || endsLine(x));

  const placed = new Map<string, Point>();
  let [start, bottom] = [-Infinity, 0];
  for (const end of ends) {
    const members = steps.filter(({ id }) => xOf(id) > start && xOf(id) <= end);
    const turned = upright(members, points);
    const [line, yOf] = [[...turned.keys()], (id: string) => turned.get(id)![1]];
    const [left, top] = [Math.min(...line.map(xOf)), Math.min(...line.map(yOf))];
    // An arrow turns back half way between the heights of its ends, which must be between the lines.
    const entering = leaving(start).filter(({ target }) => turned.has(target));
    const offsets = entering.map(({ source, target }) => yOf(target) - top - (bottom - placed.get(source)![1]));
    const y = bottom + STEP_SIZE.height + GAP.y + Math.max(0, ...offsets.map(Math.abs));
    for (const id of line) placed.set(id, [xOf(id) - left, yOf(id) - top + y]);
    [start, bottom] = [end, Math.max(...line.map(yOf)) - top + y];
  }
  return placed;
}

function pointsOf(steps: Step[], groups: Group[]): Map<string, Point> {
  if (groups.length > 0) return layered(steps, groups);
  return steps.length > MAX_LAYERED ? inColumns(steps) : inLines(steps, layered(steps, groups));
}

function arrange(steps: Step[], groups: Group[], [left, top]: Point): Job["layout"] {
  const points = [...pointsOf(steps, groups)];
  const by: Point = [left - Math.min(...points.map(([, [x]]) => x)), top - Math.min(...points.map(([, [, y]]) => y))];
  return Object.fromEntries(points.map(([id, point]) => [id, shifted(point, by)]));
}

/** Each note follows the step that it was nearest to, and then rises until it covers nothing. */
function carryNotes(before: Job, after: Job): Note[] | undefined {
  const frames = (after.groups ?? []).flatMap((group) => frameOf(after, group) ?? []);
  const taken: Box[] = boxesOf({ ...after, notes: [] }).concat(frames);
  const moves = before.steps.flatMap(({ id }) => {
    const [from, to] = [positionOf(before.layout, id), positionOf(after.layout, id)];
    return from && to ? [{ from, by: [to[0] - from[0], to[1] - from[1]] as Point }] : [];
  });
  return before.notes?.map((note) => {
    const distance = ([x, y]: Point) => Math.hypot(x - note.at[0], y - note.at[1]);
    const [nearest] = [...moves].sort((one, other) => distance(one.from) - distance(other.from));
    const box = noteBox({ ...note, at: shifted(note.at, nearest?.by ?? [0, 0]) });
    while (taken.some((other) => overlap(box, other, GAP.y / 4))) box.y -= GAP.y / 2;
    taken.push(box);
    return { ...note, at: [box.x, box.y] };
  });
}

/** An implied arrow places its ends as a drawn arrow of order does. */
export function arrangeAll(job: Job, implied: ImpliedArrow[] = []): Job {
  if (job.steps.length === 0) return job;
  const entering = new Map(groupBy(implied, ({ to }) => to));
  const steps = job.steps.map((step) => ({
    ...step,
    after: [...(step.after ?? []), ...(entering.get(step.id) ?? []).map(({ from }) => from)],
  }));
  const arranged = { ...job, layout: arrange(steps, job.groups ?? [], [0, 0]) };
  return { ...arranged, notes: carryNotes(job, arranged) };
}

/** Lays out the steps that have no position, below all that has one. */
export function placeMissing(job: Job): Job {
  const missing = job.steps.filter(({ id }) => !positionOf(job.layout, id));
  if (missing.length === 0) return job;
  const placed = boundingBox(boxesOf(job));
  const corner: Point = placed ? [placed.x, placed.y + placed.height + GAP.y] : [0, 0];
  // Keeping groups together means untangling, which a large job leaves to Tidy up.
  const groups = missing.length > MAX_LAYERED ? [] : (job.groups ?? []);
  return { ...job, layout: { ...job.layout, ...arrange(missing, groups, corner) } };
}

/** A job of only these steps, laid out among themselves. */
function blockOf(job: Job, ids: string[]): Job {
  const steps = job.steps.filter(({ id }) => ids.includes(id));
  return { ...job, steps, notes: [], groups: [], layout: arrange(steps, [], [0, 0]) };
}

/** Moves a block `by` so much, and then down until it covers none of the job's other steps and notes. */
function withBlock(job: Job, block: Job, by: Point): Job {
  const items = allItems(block);
  const others = { ...job, steps: job.steps.filter(({ id }) => !items.steps.includes(id)) };
  const near = moved(block, items, by);
  return { ...job, layout: { ...job.layout, ...moved(near, items, [0, clearance(others, boxesOf(near))]).layout } };
}

/** Lays out new steps round a point, or below it. Nothing else moves. */
export function placeAround(job: Job, ids: string[], [x, y]: Point): Job {
  const block = blockOf(job, ids);
  const [left, top] = middleOf(boundingBox(boxesOf(block))!);
  return withBlock(job, block, [x - left, y - top]);
}

/** Lays out the steps that replace `old`, of which the last has its id. What lay to its right makes room. */
export function placeInstead(job: Job, ids: string[], old: string): Job {
  const [x, y] = positionOf(job.layout, old) ?? [0, 0];
  const block = blockOf(job, [...ids, old]);
  const isRight = (point: Point | undefined) => point !== undefined && point[0] >= x + STEP_SIZE.width;
  const { steps, notes } = allItems(job);
  const right = {
    steps: steps.filter((id) => isRight(positionOf(job.layout, id))),
    notes: notes.filter((index) => isRight(job.notes?.[index]?.at)),
  };
  const roomy = moved(job, right, [boundingBox(boxesOf(block))!.width - STEP_SIZE.width, 0]);
  const groups = job.groups?.map((group) =>
    group.steps.includes(old) ? { ...group, steps: [...new Set([...group.steps, ...ids])] } : group,
  );
  return withBlock({ ...roomy, groups }, block, [x, y - (positionOf(block.layout, old)?.[1] ?? 0)]);
}
