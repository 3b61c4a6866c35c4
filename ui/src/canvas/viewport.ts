// The canvas that is on screen: what it shows, and where on it a point lies.
import { getViewportForBounds, type ReactFlowInstance, type Viewport, type XYPosition } from "@xyflow/react";
import type { Job } from "../api/generated";
import { type Arrow, arrowOf } from "../document/graph";
import {
  boundingBox,
  boundsOf,
  type Box,
  boxesOf,
  type Items,
  middleOf,
  overlap,
  type Point,
  shifted,
  STEP_SIZE,
} from "../document/layout";
import { currentJob, jobIfOpen, openJobName, select } from "../document/store";
import { currentCanvas } from "./store";
import { SMALL_JOB } from "./useElements";

type Mounted = { flow: ReactFlowInstance; element: HTMLElement };
type Size = { width: number; height: number };

export const ZOOM = { least: 0.05, readable: 0.5, most: 1.75 };
export const MINIMAP_SIZE = { width: 152, height: 92 };
const MARGIN = 24;

let mounted: Mounted | null = null;
/** How each job was last looked at. */
const lastViews = new Map<string, Viewport>();

export function registerCanvas(canvas: Mounted | null) {
  mounted = canvas;
}

export function focusCanvas() {
  mounted?.element.querySelector<HTMLElement>(".react-flow")?.focus({ preventScroll: true });
}

export const screenBox = (): Box => mounted?.element.getBoundingClientRect() ?? { x: 0, y: 0, width: 0, height: 0 };

export function shows({ x, y }: XYPosition): boolean {
  return overlap(screenBox(), { x, y, width: 0, height: 0 });
}

export function toCanvas(point: XYPosition): Point {
  const { x, y } = mounted?.flow.screenToFlowPosition(point) ?? point;
  return [x, y];
}

export const toScreen = ([x, y]: Point): XYPosition => mounted?.flow.flowToScreenPosition({ x, y }) ?? { x, y };

export function screenMiddle(): XYPosition {
  const [x, y] = middleOf(screenBox());
  return { x, y };
}

/** The position of a step whose middle is at a point on the screen. */
export function centredOn(point: XYPosition): Point {
  const [x, y] = toCanvas(point);
  return [x - STEP_SIZE.width / 2, y - STEP_SIZE.height / 2];
}

/** The part of the canvas that a viewport shows. */
export function visibleBox({ x, y, zoom }: Viewport, { width, height }: Size): Box {
  return { x: -x / zoom, y: -y / zoom, width: width / zoom, height: height / zoom };
}

let lastFit: Viewport | undefined;

function fitted(box: Box, { width, height }: Size): Viewport {
  lastFit = getViewportForBounds(box, width, height, ZOOM.least, 1, `${MARGIN}px`);
  return lastFit;
}

export const rememberView = (view: Viewport) => void lastViews.set(openJobName() ?? "", view);

/** As it was left, or else all of the job. One too large to read that way opens at its first step. */
export function firstView(job: Job, size: Size): Viewport {
  const boxes = boxesOf(job);
  const last = lastViews.get(job.name);
  if (last && boxes.some((box) => overlap(box, visibleBox(last, size)))) return last;
  const [first, bounds] = [boxes[0], boundsOf(job)];
  if (!first || !bounds) return { x: 0, y: 0, zoom: 1 };
  const whole = fitted(bounds, size);
  if (job.steps.length <= SMALL_JOB || whole.zoom >= ZOOM.readable) return whole;
  return { x: 2 * MARGIN - first.x, y: 2 * MARGIN - first.y, zoom: 1 };
}

export function fitView() {
  const bounds = boundsOf(currentJob());
  if (bounds) void mounted?.flow.setViewport(fitted(bounds, screenBox()));
}

/** A view that fits the job goes on doing so when the window is resized. Gives the function that ends this. */
export function watchWindowSize(): () => void {
  let width = window.innerWidth;
  const refit = () => {
    // The height alone changes when the menu bar appears, and the steps must not jump then.
    if (width === window.innerWidth) return;
    width = window.innerWidth;
    const view = mounted?.flow.getViewport();
    if (view && (["x", "y", "zoom"] as const).every((part) => view[part] === lastFit?.[part])) fitView();
  };
  window.addEventListener("resize", refit);
  return () => window.removeEventListener("resize", refit);
}

export const zoomIn = () => void mounted?.flow.zoomIn();
export const zoomOut = () => void mounted?.flow.zoomOut();

export function centreOn([x, y]: Point, zoom = mounted?.flow.getZoom()) {
  void mounted?.flow.setCenter(x, y, { zoom });
}

export function needsMinimap(bounds: Box | undefined, seen: Box): boolean {
  const both = bounds && boundingBox([bounds, seen]);
  return !!both && seen.width > 0 && Math.max(both.width / seen.width, both.height / seen.height) > 1.25;
}

/** How much further the view must go for `box` to come out from under the minimap. */
function pastMinimap(box: Box, seen: Box, zoom: number, job: Job): Point {
  if (!(currentCanvas().minimapChosen ?? needsMinimap(boundingBox(boxesOf(job)), seen))) return [0, 0];
  const reach = (length: number) => (length + MARGIN + MARGIN / 2) / zoom;
  const dx = box.x + box.width - (seen.x + seen.width - reach(MINIMAP_SIZE.width));
  const dy = box.y + box.height - (seen.y + seen.height - reach(MINIMAP_SIZE.height));
  if (dx <= 0 || dy <= 0) return [0, 0];
  const [mayGoRight, mayGoDown] = [dx <= box.x - seen.x, dy <= box.y - seen.y];
  return mayGoDown && (dy < dx || !mayGoRight) ? [0, dy] : [mayGoRight ? dx : 0, 0];
}

/** Pans no further than it takes. */
export function bringIntoView(items: Items) {
  const job = jobIfOpen();
  const box = job && boundingBox(boxesOf(job, items));
  if (!mounted || !job || !box) return;
  const view = mounted.flow.getViewport();
  const seen = visibleBox(view, screenBox());
  const margin = MARGIN / view.zoom;
  const shortfall = (start: number, length: number, seenStart: number, seenLength: number) => {
    const [before, after] = [start - seenStart, start + length - seenStart - seenLength];
    if ((before >= 0 && after <= 0) || (before <= 0 && after >= 0)) return 0;
    return before < 0 ? before - margin : Math.min(after + margin, before);
  };
  const x = seen.x + shortfall(box.x, box.width, seen.x, seen.width);
  const y = seen.y + shortfall(box.y, box.height, seen.y, seen.height);
  const [right, down] = pastMinimap(box, { ...seen, x, y }, view.zoom, job);
  const [dx, dy] = [x - seen.x + right, y - seen.y + down];
  if (dx || dy) void mounted.flow.setViewport({ ...view, x: view.x - dx * view.zoom, y: view.y - dy * view.zoom });
}

/** As `bringIntoView`, but zooms out for what would not fit. */
export function showWhole(items: Items) {
  const box = boundingBox(boxesOf(currentJob(), items));
  if (!mounted || !box) return;
  const { width, height } = screenBox();
  const whole = getViewportForBounds(box, width, height, ZOOM.least, ZOOM.most, `${MARGIN}px`);
  if (whole.zoom < mounted.flow.getZoom()) void mounted.flow.setViewport(whole);
  else bringIntoView(items);
}

/** Selects something, and shows it large enough to read, in the middle of what is not `covered` on the right. */
export function goTo(items: Items, covered: number) {
  select(items);
  const box = boundingBox(boxesOf(currentJob(), items));
  if (!mounted || !box) return;
  const zoom = Math.max(mounted.flow.getZoom(), 0.8);
  centreOn(shifted(middleOf(box), [covered / 2 / zoom, 0]), zoom);
}

/** The arrow at one of these points on the screen, even below a step. */
export function arrowAt(...points: XYPosition[]): Arrow | undefined {
  const id = points
    .filter(shows)
    .flatMap(({ x, y }) => document.elementsFromPoint(x, y))
    .map((element) => element.closest<SVGElement>("[data-arrow]")?.dataset.arrow)
    .find((id) => id !== undefined);
  return id === undefined ? undefined : arrowOf(id);
}

/** For a list or menu that closes: the focus goes back to the canvas, unless something else has taken it. */
export function returnFocus(event: Event) {
  event.preventDefault();
  if (document.activeElement === document.body) focusCanvas();
}
