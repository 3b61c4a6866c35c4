import { call } from "../api/call";
import type { RunSummary } from "../api/generated";
import { useQuery } from "../api/useQuery";
import { useMay } from "../api/view";
import { Button } from "../kit/Button";
import { formatMoment } from "../kit/format";
import { resumeRun } from "../runs/resuming";
import { RunCells } from "./cells";

/** `isFree`: it is of the environment in use, and nothing is running in its place. */
export function FailedRow({ run, isFree }: { run: RunSummary; isFree: boolean }) {
  const isOffered = useMay("start_run") && isFree;
  const details = useQuery(isOffered ? String(run.id) : null, () => call("run_details", { run: run.id }));
  return (
    <tr>
      <RunCells run={run} />
      <td className="faint">{formatMoment(run.ended_at ?? run.started_at)}</td>
      <td className="listing-actions">
        {isOffered && details.data?.can_resume && (
          <Button small aria-label={`Resume ${run.job} ${run.instance}`.trim()} onClick={() => resumeRun(run)}>
            Resume
          </Button>
        )}
      </td>
    </tr>
  );
}
