// The ways from one run to the others of its batch.
import { CornerLeftUp, StepForward } from "lucide-react";
import { useState } from "react";
import type { RunSummary } from "../api/generated";
import { StatusIcon } from "../execution/StatusIcon";
import { openRun, openRunById } from "../execution/subJobs";
import { WarningCount } from "../execution/Warnings";
import { Button } from "../kit/Button";

const CHILDREN_AT_FIRST = 6;

export function RunOrigin({ run: { parent, parent_step, resumes, instance } }: { run: RunSummary }) {
  if (parent === null && resumes === null) return null;
  return (
    <div className="chips">
      {parent !== null && (
        <Button small variant="quiet" icon={CornerLeftUp} onClick={() => openRunById(parent)}>
          Started by {parent_step} in run #{parent}
          {instance && `, as ${instance}`}
        </Button>
      )}
      {resumes !== null && (
        <Button small variant="quiet" icon={StepForward} onClick={() => openRunById(resumes)}>
          Resumes run #{resumes}
        </Button>
      )}
    </div>
  );
}

export function ChildRuns({ step, runs }: { step: string; runs: RunSummary[] }) {
  const [all, setAll] = useState(false);
  const shown = all ? runs : runs.slice(0, CHILDREN_AT_FIRST);
  if (runs.length === 0) return null;
  return (
    <div className="chips run-children" role="group" aria-label={`Runs started by ${step}`}>
      {shown.map((run) => (
        <Button key={run.id} small variant="quiet" onClick={() => openRun(run)}>
          <StatusIcon status={run.status} />
          {run.job} #{run.id}
          {run.instance && <span className="faint">{run.instance}</span>}
          <WarningCount run={run} />
        </Button>
      ))}
      {shown.length < runs.length && (
        <Button small variant="quiet" onClick={() => setAll(true)}>
          Show {runs.length - shown.length} more
        </Button>
      )}
    </div>
  );
}
