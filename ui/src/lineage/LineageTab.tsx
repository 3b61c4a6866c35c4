import { ArrowRightToLine, X } from "lucide-react";
import type { ComponentType, ReactNode } from "react";
import type { ColumnRef, Lineage } from "../api/generated";
import { openJob } from "../document/opening";
import { openJobName, revealStep } from "../document/store";
import { IconButton } from "../kit/Button";
import { Checkbox } from "../kit/Checkbox";
import { ProblemList } from "../kit/ProblemList";
import { type Traced, useLayout } from "../shell/layout";
import { stopTracing, traceAcross, traceColumn, useLineage } from "../steps/lineage";
import "./lineage.css";

const isSame = (one: Traced, other: Traced) =>
  one.job === other.job && one.step === other.step && one.column === other.column;

/** Gives false if the user stays with the open job. */
async function goTo({ job, step }: Traced): Promise<boolean> {
  await openJob(job);
  const isOpen = openJobName() === job;
  if (isOpen) revealStep(step);
  return isOpen;
}

async function traceFrom(place: Traced) {
  if (await goTo(place)) traceColumn(place.step, place.column);
}

type Props = {
  /** Drawn beside each source column of a table. */
  ColumnTag: ComponentType<{ table: string; column: string }>;
};

export function LineageTab({ ColumnTag }: Props) {
  const { traced, lineage, problems } = useLineage();
  const across = useLayout((state) => state.tracesAcross);
  if (!traced) return null;
  return (
    <>
      <div className="results-tools">
        <Checkbox checked={across} onChange={traceAcross}>
          Across jobs
        </Checkbox>
        <IconButton small icon={X} label="Hide the lineage" onClick={stopTracing} />
      </div>
      <div className="results-content lineage">
        <h3 className="truncate">
          <span className="mono">{traced.column}</span> <span className="faint">in {traced.step}</span>
        </h3>
        <ProblemList problems={problems} />
        {lineage && <Ends traced={traced} lineage={lineage} ColumnTag={ColumnTag} />}
        {!lineage && problems.length === 0 && <p className="faint">Following the column…</p>}
      </div>
    </>
  );
}

function Ends({ traced, lineage, ColumnTag }: Props & { traced: Traced; lineage: Lineage }) {
  // A query may give a table's column another name, and then no step has it under its own.
  const canTrace = (place: ColumnRef) => !isSame(place, traced) && lineage.upstream.some((own) => isSame(own, place));
  const visit = (place: ColumnRef) =>
    place.job !== traced.job && [...lineage.upstream, ...lineage.downstream].some((own) => isSame(own, place))
      ? traceFrom(place)
      : goTo(place);
  return (
    <div className="lineage-ends">
      <Places
        title="Comes from"
        none="This column is not computed from any source column."
        places={lineage.sources}
        onVisit={visit}
      >
        {(place) => (
          <>
            {canTrace(place) && (
              <IconButton
                small
                icon={ArrowRightToLine}
                label={`Show what ${place.column} affects`}
                onClick={() => traceFrom(place)}
              />
            )}
            {place.table !== null && <ColumnTag table={place.table} column={place.column} />}
          </>
        )}
      </Places>
      <Places
        title="Affects"
        none="This column is not written to any table or file."
        places={lineage.targets}
        onVisit={visit}
      />
    </div>
  );
}

type PlacesProps = {
  title: string;
  none: string;
  places: ColumnRef[];
  onVisit: (place: ColumnRef) => void;
  /** The buttons beside a place. */
  children?: (place: ColumnRef) => ReactNode;
};

function Places({ title, none, places, onVisit, children }: PlacesProps) {
  return (
    <div>
      <h3 className="overline">{title}</h3>
      {places.length === 0 && <p className="faint">{none}</p>}
      <ul aria-label={title}>
        {places.map((place, index) => (
          <li key={index} className="row">
            <button type="button" className="lineage-place grow" title="Go to its step" onClick={() => onVisit(place)}>
              <span className="truncate">
                <strong className="mono">{place.column}</strong> of <span className="mono">{place.table}</span>
              </span>
              <span className="truncate faint">
                {place.job} › {place.step}
              </span>
            </button>
            {children?.(place)}
          </li>
        ))}
      </ul>
    </div>
  );
}
