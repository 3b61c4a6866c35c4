import { Hash, Spline } from "lucide-react";
import { useMay } from "../api/access";
import { useAnalysis } from "../document/analysis";
import { arrowOf } from "../document/graph";
import { useDocument } from "../document/store";
import { Button } from "../kit/Button";
import { counted } from "../kit/format";
import { ProblemList } from "../kit/ProblemList";
import { TraceButton } from "../steps/TraceButton";
import { ARROW_TYPES, arrowTypeOf, branchAt, describeColumns, unitOf } from "./arrows";
import { ArrowSample } from "./Legend";
import { countRows, stopCounting, useRowCount } from "./rowCounts";

/** What the selected arrow carries, in the place of a step's settings. */
export function ArrowDetails({ id }: { id: string }) {
  const arrow = arrowOf(id);
  const source = useAnalysis((state) => state.steps.get(arrow.source));
  const branch = useDocument(({ job }) => branchAt(job, arrow));
  const mayCount = useMay("count_rows");
  const arrowType = arrowTypeOf(arrow, source, branch);
  return (
    <>
      <header className="settings-header">
        <span className="step-icon job-icon">
          <Spline />
        </span>
        <div className="grow">
          <h2 className="truncate">{`${arrow.source} → ${arrow.target}`}</h2>
          <p className="truncate faint">Arrow</p>
        </div>
      </header>
      <div className="settings-body arrow-details" tabIndex={0} role="group" aria-label="What the arrow carries">
        <div>
          <h3 className="row">
            <ArrowSample arrowType={arrowType} />
            {ARROW_TYPES[arrowType].label}
          </h3>
          <p className="faint">{ARROW_TYPES[arrowType].help}</p>
        </div>
        {arrow.kind === "from" && mayCount && <RowCounter step={arrow.source} unit={unitOf(source)} />}
        {arrow.kind === "from" && source && (
          <div className="copyable">
            <h3>{describeColumns(source)}</h3>
            <ul aria-label="Columns">
              {source.columns.map(({ name, type }, index) => (
                <li key={index} className="row">
                  <span className="row grow">
                    <TraceButton step={arrow.source} column={name} />
                  </span>
                  <span className="faint">{type ?? "unknown"}</span>
                </li>
              ))}
            </ul>
          </div>
        )}
      </div>
    </>
  );
}

function RowCounter({ step, unit }: { step: string; unit: "row" | "file" }) {
  const count = useRowCount(step);
  const waiting = count && "waiting" in count;
  const cost = unit === "file" ? "Lists the files, and changes none of them." : "Runs a query on the platform.";
  return (
    <div className="stack">
      <div className="row">
        <Button small icon={Hash} onClick={() => (waiting ? stopCounting() : countRows([step]))}>
          {waiting ? "Stop counting" : `Count ${unit}s`}
        </Button>
        <span role="status" aria-label="Row count" className={count && "rows" in count ? "copyable" : "faint"}>
          {!count ? cost : "rows" in count ? counted(count.rows, unit) : waiting && "Counting…"}
        </span>
      </div>
      {count && "problems" in count && <ProblemList located problems={count.problems} />}
    </div>
  );
}
