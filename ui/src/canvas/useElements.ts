import type { Edge, Node, OnEdgesChange, OnNodesChange, SelectionChange, XYPosition } from "@xyflow/react";
import { useMemo, useState } from "react";
import type { Job } from "../api/generated";
import { type Arrow, arrowId, arrowsOf } from "../document/graph";
import { positionOf, STEP_SIZE } from "../document/layout";
import { edit, select, type Selection, useDocument } from "../document/store";

export type StepNodeType = Node<{ step: Job["steps"][number] }, "step">;
export type ArrowEdgeType = Edge<Arrow, "arrow">;

const AT_REST = new Map<string, XYPosition>();

function applySelection(part: keyof Selection, changes: SelectionChange[]) {
  if (changes.length === 0) return;
  const { selection, job } = useDocument.getState();
  // Ids that an undo or a rename left behind would turn a single selection into several.
  const steps = job?.steps ?? [];
  const existing = new Set(part === "steps" ? steps.map(({ id }) => id) : arrowsOf(steps).map(arrowId));
  const ids = new Set(selection[part].filter((id) => existing.has(id)));
  for (const { id, selected } of changes) {
    if (selected) ids.add(id);
    else ids.delete(id);
  }
  select({ ...selection, [part]: [...ids] });
}

const onEdgesChange: OnEdgesChange<ArrowEdgeType> = (changes) => applySelection("arrows", changes.getByType("select"));

/** The open job as nodes and edges. A drag stays here until it ends, and so is one edit. */
export function useElements() {
  const steps = useDocument((state) => state.job?.steps);
  const layout = useDocument((state) => state.job?.layout);
  const selection = useDocument((state) => state.selection);
  const [dragged, setDragged] = useState(AT_REST);

  // A hand-written job may repeat an id; analysis reports that, and one of them is drawn.
  const unique = useMemo(() => [...new Map(steps?.map((step) => [step.id, step])).values()], [steps]);

  const resting = useMemo(
    () =>
      unique.map((step): StepNodeType => {
        const [x, y] = positionOf(layout ?? {}, step.id) ?? [0, 0];
        return {
          id: step.id,
          type: "step",
          data: { step },
          position: { x, y },
          selected: selection.steps.includes(step.id),
          ariaLabel: `Step ${step.label ?? step.id}`,
          ...STEP_SIZE,
          measured: STEP_SIZE,
        };
      }),
    [unique, layout, selection.steps],
  );

  const nodes = useMemo(
    () =>
      resting.map((node) => {
        const position = dragged.get(node.id);
        return position ? { ...node, position, dragging: true } : node;
      }),
    [resting, dragged],
  );

  const edges = useMemo(
    () =>
      arrowsOf(unique).map((arrow): ArrowEdgeType => ({
        id: arrowId(arrow),
        type: "arrow",
        source: arrow.source,
        target: arrow.target,
        data: arrow,
        selected: selection.arrows.includes(arrowId(arrow)),
        ariaLabel: `Arrow from ${arrow.source} to ${arrow.target}${arrow.kind === "after" ? ", only orders" : ""}`,
      })),
    [unique, selection.arrows],
  );

  const onNodesChange: OnNodesChange<StepNodeType> = (changes) => {
    applySelection("steps", changes.getByType("select"));
    const moves = changes.getByType("position");
    if (moves.length === 0) return;
    const positions = moves.flatMap(({ id, position }) => (position ? [[id, position] as const] : []));
    if (moves.some(({ dragging }) => dragging)) return setDragged(new Map(positions));
    const moved = positions.map(([id, { x, y }]) => [id, [Math.round(x), Math.round(y)]]);
    // Nudges with the arrow keys are undone together; each drag on its own.
    edit(
      (job) => ({ ...job, layout: { ...job.layout, ...Object.fromEntries(moved) } }),
      dragged.size ? undefined : "nudge",
    );
    setDragged(AT_REST);
  };

  return { nodes, edges, onNodesChange, onEdgesChange };
}
