import { BaseEdge, type EdgeProps, EdgeToolbar } from "@xyflow/react";
import { Plus, Trash } from "lucide-react";
import { memo } from "react";
import { useMay } from "../api/access";
import { removeSelection, setBranch, switchArrow } from "../document/actions";
import { useAnalysis } from "../document/analysis";
import { type Branch, BRANCHES, branchesOf } from "../document/branches";
import { type Arrow, findStep } from "../document/graph";
import { selectedArrowId, useDocument } from "../document/store";
import { useStepState } from "../execution/store";
import { Button, IconButton } from "../kit/Button";
import { counted, formatCompact } from "../kit/format";
import { ARROW_TYPES, arrowTypeOf, branchAt, canSwitch, describeColumns, unitOf } from "./arrows";
import { COMMANDS } from "./commands";
import { useCarriesPath } from "./lineage";
import { type ArrowEdgeType, elementId } from "./nodes";
import { HEAD, routeOf } from "./route";
import { useRowCount } from "./rowCounts";
import { type RowCount, useCanvas } from "./store";

const NAMES_IN_TIP = 12;

function shortCount(count: RowCount, unit: string): string {
  if ("rows" in count) return `${formatCompact(count.rows)} ${unit}${count.rows === 1 ? "" : "s"}`;
  return "waiting" in count ? "counting" : "failed";
}

export const ArrowEdge = memo(function ArrowEdge({ id, data, selected, ...ends }: EdgeProps<ArrowEdgeType>) {
  const { arrow, place } = data!;
  const { path, head, x, y } = routeOf(ends);
  const flowing = useStepState(arrow.target)?.status === "running";
  const alone = useDocument((state) => selectedArrowId(state) === id);
  const mayEdit = useMay("save_job");
  const takesDrop = useCanvas((state) => state.dropArrow === id);
  const onPath = useCarriesPath(arrow);
  const carries = arrow.kind === "from";
  const source = useAnalysis((state) => (carries ? state.steps.get(arrow.source) : undefined));
  const lastCount = useRowCount(arrow.source);
  const count = carries ? lastCount : undefined;

  const branch = useDocument(({ job }) => branchAt(job, arrow));
  const arrowType = arrowTypeOf(arrow, source, branch);
  const unit = unitOf(source);
  // Every list of files has the same columns, so they tell nothing.
  const columns = arrowType === "files" ? [] : (source?.columns ?? []);
  const facts = [
    ARROW_TYPES[arrowType].label,
    place > 0 && `input ${place}`,
    source && arrowType !== "files" && describeColumns(source),
    count && "rows" in count && counted(count.rows, unit),
  ]
    .filter(Boolean)
    .join(", ");
  const names = columns.slice(0, NAMES_IN_TIP).map(({ name }) => name);
  const aside = place > 0 ? 16 : 9;
  return (
    <g
      id={elementId(id)}
      className="arrow"
      role="img"
      aria-label={`Arrow from ${arrow.source} to ${arrow.target}: ${facts}`}
      data-arrow={id}
      data-kind={arrow.kind}
      data-arrow-type={arrowType}
      data-selected={selected}
      data-flowing={flowing}
      data-on-path={onPath}
      data-drop={takesDrop}
    >
      <title>{[facts, ...names, ...(columns.length > names.length ? ["…"] : [])].join("\n")}</title>
      <BaseEdge path={path} interactionWidth={28} />
      <path className="arrow-head" d={head} />
      <g transform={`translate(${x + HEAD / 4} ${y})`}>
        {columns.length > 0 && (
          <text className="arrow-label arrow-columns" y={-aside}>
            {`${columns.length}${source?.open ? "+" : ""} ${columns.length === 1 ? "col" : "cols"}`}
          </text>
        )}
        {arrowType === "files" && (
          <text className="arrow-label arrow-columns" y={-aside}>
            files
          </text>
        )}
        {branch && <text className="arrow-label arrow-branch">{BRANCHES[branch].mark}</text>}
        {place > 0 && (
          <g className="arrow-place">
            <circle r={8} />
            <text>{place}</text>
          </g>
        )}
        {count && (
          <text className="arrow-label arrow-rows" y={aside + 1} data-failed={"problems" in count}>
            {shortCount(count, unit)}
          </text>
        )}
      </g>
      {alone && mayEdit && (
        <EdgeToolbar edgeId={id} x={x} y={y - 36} alignY="bottom" isVisible>
          <ArrowTools arrow={arrow} branch={branch} />
        </EdgeToolbar>
      )}
    </g>
  );
});

function ArrowTools({ arrow, branch }: { arrow: Arrow; branch: Branch | undefined }) {
  return (
    <div
      className="canvas-bar arrow-tools nopan"
      role="toolbar"
      aria-label="Arrow"
      // The buttons go when the arrow does, so the focus stays on the canvas.
      onMouseDown={(event) => event.preventDefault()}
      onClick={(event) => event.stopPropagation()}
    >
      {branch ? <BranchButtons arrow={arrow} branch={branch} /> : <KindButtons arrow={arrow} />}
      <IconButton small icon={Plus} label="Insert a step" onClick={() => COMMANDS.addStep.run()} />
      <IconButton small icon={Trash} label="Delete arrow" onClick={removeSelection} />
    </div>
  );
}

function BranchButtons({ arrow, branch }: { arrow: Arrow; branch: Branch }) {
  const type = useDocument(({ job }) => (job && findStep(job, arrow.source)?.type) ?? "");
  return branchesOf({ type }).map((name) => (
    <Button
      key={name}
      small
      variant="quiet"
      aria-pressed={name === branch}
      onClick={() => name !== branch && setBranch(arrow, name)}
    >
      {BRANCHES[name].label}
    </Button>
  ));
}

function KindButtons({ arrow }: { arrow: Arrow }) {
  const possible = useDocument(({ job }) => !!job && canSwitch(job, arrow));
  const unit = useAnalysis((state) => unitOf(state.steps.get(arrow.source)));
  const carries = arrow.kind === "from";
  return (
    <>
      <Button
        small
        variant="quiet"
        aria-pressed={carries}
        disabled={!possible}
        onClick={() => !carries && switchArrow(arrow)}
      >
        {`Carries ${unit}s`}
      </Button>
      <Button small variant="quiet" aria-pressed={!carries} onClick={() => carries && switchArrow(arrow)}>
        Only orders
      </Button>
    </>
  );
}
