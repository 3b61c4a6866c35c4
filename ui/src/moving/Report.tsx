import type { Comparison, Problem } from "../api/generated";
import { RowsBox } from "../grid/RowsBox";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { counted } from "../kit/format";
import { Notice } from "../kit/Notice";
import { ProblemList } from "../kit/ProblemList";
import type { SqlReport } from "../shell/dialogs";

const SIDES = [
  ["missing", "Only in the original"],
  ["unexpected", "Only in the job"],
] as const;
const ORDER = ["error", "warning", "note"];

const worstFirst = (one: Problem, other: Problem) => ORDER.indexOf(one.severity) - ORDER.indexOf(other.severity);

function Compared({ comparison }: { comparison: Comparison }) {
  const { subject, rows, is_same } = comparison;
  if (is_same) return <Notice>{`${subject}: the same ${counted(rows, "row")}.`}</Notice>;
  return (
    <div className="stack">
      <h3 className="toned" data-tone="error">
        {subject}: the rows differ. The original has {counted(rows, "row")}.
      </h3>
      {SIDES.filter(([side]) => comparison[side].rows.length > 0).map(([side, label]) => (
        <div key={side}>
          <p className="faint">{label}</p>
          <RowsBox data={comparison[side]} label={`${label}: ${subject}`} />
        </div>
      ))}
    </div>
  );
}

export function Report({ report, onClose }: { report: SqlReport; onClose: () => void }) {
  const { title, description, problems, comparisons = [] } = report;
  return (
    <Dialog wide title={title} description={description} onClose={onClose}>
      <div className="dialog-body moving-body" role="group" aria-label="Report" tabIndex={0}>
        {comparisons.map((comparison, index) => (
          <Compared key={index} comparison={comparison} />
        ))}
        <ProblemList located problems={problems.toSorted(worstFirst)} />
      </div>
      <div className="dialog-actions">
        <Button autoFocus onClick={onClose}>
          Close
        </Button>
      </div>
    </Dialog>
  );
}
