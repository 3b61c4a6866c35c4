import { StepForward } from "lucide-react";
import { useMay } from "../api/access";
import type { RunDetails, RunSummary } from "../api/generated";
import { resumeRun, useResumable } from "../execution/resuming";
import { Button } from "../kit/Button";

function adviceOn({ status }: RunSummary, { is_sub_job, can_resume, key, batch }: RunDetails): string[] {
  return [
    status === "recovered" && "A step failed, and a Switch's failure path handled the failure.",
    can_resume &&
      (is_sub_job
        ? `This is a part of run #${batch} of ${key.job}. Resume that run, because running this job alone would load its rows twice.`
        : "A resume tries the failed and unfinished steps again, and does not repeat the others."),
  ].filter((text) => text !== false);
}

/** What can be done about a run that did not succeed. */
export function ResumeNotice({ run, details }: { run: RunSummary; details: RunDetails }) {
  const mayRun = useMay("start_run");
  const isOnMainButton = useResumable()?.run.id === run.id && !details.is_sub_job;
  const advice = adviceOn(run, details);
  if (run.status === "succeeded" || advice.length === 0 || (isOnMainButton && run.status !== "recovered")) return null;
  return (
    <div className="notice" data-tone="warning">
      <p className="grow">{advice.join(" ")}</p>
      {mayRun && details.can_resume && !isOnMainButton && (
        <Button small icon={StepForward} onClick={() => resumeRun(run)}>
          Resume run #{details.batch}
        </Button>
      )}
    </div>
  );
}
