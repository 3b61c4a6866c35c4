// Putting a new step on the canvas, by a drop or without one.
import type { XYPosition } from "@xyflow/react";
import type { Step } from "../api/generated";
import { stepInfo } from "../api/registry";
import { canCarryRows } from "../document/actions";
import { addStep, fitsOn, type Placement, type StepFactory } from "../document/adding";
import { type Arrow, arrowId } from "../document/graph";
import { positionOf, rightOf } from "../document/layout";
import { currentJob, currentStep, hasOpenJob } from "../document/store";
import { announce, currentCanvas, useCanvas } from "./store";
import { arrowAt, bringIntoView, centredOn, focusCanvas, screenMiddle, shows } from "./viewport";

export function markDropArrow(arrow: Arrow | undefined) {
  const dropArrow = arrow ? arrowId(arrow) : null;
  if (dropArrow !== currentCanvas().dropArrow) useCanvas.setState({ dropArrow });
}

/** Lights up the arrow that would take a step of this type, dropped here. */
export function hoverStep(type: string, point: XYPosition) {
  const arrow = arrowAt(point);
  markDropArrow(arrow && fitsOn(arrow, type) ? arrow : undefined);
}

/** Gives the step's id if it is now selected. */
export async function placeStep(make: StepFactory, placement: Placement): Promise<string | undefined> {
  const id = await addStep(make, placement);
  if (id === undefined) return undefined;
  // A step stays under the pointer that dropped it.
  if (!placement.exact || placement.link) bringIntoView({ steps: [id], notes: [] });
  announce(`Added ${id}`);
  return id;
}

export function dropStep(make: StepFactory, point: XYPosition) {
  if (!shows(point)) return;
  const on = arrowAt(point);
  focusCanvas();
  void placeStep(make, { at: centredOn(point), exact: true, link: on && { on } });
}

/** A source that is added beside a step with rows starts a branch of its own. Any other step runs after it. */
const isOtherSource = (selected: Step, type: string) => !!stepInfo(type)?.output && !!stepInfo(selected.type)?.output;

export function addStepInView(make: StepFactory, type?: string) {
  if (!hasOpenJob()) return;
  const selected = currentStep();
  const beside = selected && positionOf(currentJob().layout, selected.id);
  const follows = beside && type !== undefined && (canCarryRows(selected, { type }) || !isOtherSource(selected, type));
  if (follows) void placeStep(make, { at: rightOf(beside), link: { after: selected.id } });
  else void placeStep(make, { at: beside ?? centredOn(screenMiddle()) });
}
