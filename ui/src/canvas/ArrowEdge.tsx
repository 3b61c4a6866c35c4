import { BaseEdge, type EdgeProps, EdgeToolbar, getBezierPath, getSmoothStepPath } from "@xyflow/react";
import { Trash } from "lucide-react";
import { canCarryRows, remove, switchArrow } from "../document/actions";
import { type Arrow, findStep } from "../document/graph";
import { useDocument } from "../document/store";
import { Button, IconButton } from "../kit/Button";
import { useLatestStepState } from "../runs/store";
import type { ArrowEdgeType } from "./useElements";

const HEAD = 7;

export function ArrowEdge({ id, data: arrow, selected, target, ...ends }: EdgeProps<ArrowEdgeType>) {
  const { sourceX, sourceY, sourcePosition, targetX, targetY, targetPosition } = ends;
  const line = { sourceX, sourceY, sourcePosition, targetX: targetX - HEAD, targetY, targetPosition };
  // A curve that has to turn back would cut through the steps at its ends.
  const [path, x, y] = targetX < sourceX ? getSmoothStepPath({ ...line, borderRadius: 12 }) : getBezierPath(line);
  const flowing = useLatestStepState(target)?.status === "running";
  const alone = useDocument(({ selection }) => selected && selection.steps.length + selection.arrows.length === 1);
  // The order of several inputs can matter, so their arrows are numbered.
  const place = useDocument(({ job }) => {
    const from = (job && findStep(job, target)?.from) ?? [];
    return arrow?.kind === "from" && from.length > 1 ? from.indexOf(arrow.source) + 1 : 0;
  });
  if (!arrow) return null;
  return (
    <g className="arrow" data-kind={arrow.kind} data-selected={selected} data-flowing={flowing}>
      <BaseEdge path={path} />
      <path className="arrow-head" d={`M${targetX} ${targetY}l${-HEAD} -4v8z`} />
      {place > 0 && (
        <g className="arrow-place" transform={`translate(${x} ${y})`}>
          <circle r={8} />
          <text>{place}</text>
        </g>
      )}
      {alone && (
        <EdgeToolbar edgeId={id} x={x} y={y - 36} alignY="bottom" isVisible>
          <ArrowTools arrow={arrow} />
        </EdgeToolbar>
      )}
    </g>
  );
}

function ArrowTools({ arrow }: { arrow: Arrow }) {
  const possible = useDocument(({ job }) => {
    const source = job && findStep(job, arrow.source);
    const target = job && findStep(job, arrow.target);
    return !!source && !!target && canCarryRows(source, target);
  });
  const carries = arrow.kind === "from";
  return (
    <div
      className="canvas-bar arrow-tools nopan"
      role="toolbar"
      aria-label="Arrow"
      onClick={(event) => event.stopPropagation()}
    >
      <Button
        small
        variant="quiet"
        aria-pressed={carries}
        disabled={!carries && !possible}
        onClick={() => !carries && switchArrow(arrow)}
      >
        Carries rows
      </Button>
      <Button small variant="quiet" aria-pressed={!carries} onClick={() => carries && switchArrow(arrow)}>
        Only orders
      </Button>
      <IconButton small icon={Trash} label="Delete arrow" onClick={() => remove([], [arrow])} />
    </div>
  );
}
