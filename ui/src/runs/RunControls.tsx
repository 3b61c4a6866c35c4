import { Play, ScanEye, Square, StepForward } from "lucide-react";
import { useMay } from "../api/access";
import type { RunSummary } from "../api/generated";
import { useSession } from "../api/session";
import { chooseRun } from "../execution/follow";
import { activeRun, useRunHistory, useStatusRun } from "../execution/history";
import { hasFailure, STATUS_LABELS } from "../execution/progress";
import { type Resumable, resumeRun, useResumable } from "../execution/resuming";
import { startRun, stopRun } from "../execution/start";
import { StatusIcon } from "../execution/StatusIcon";
import { currentRuns, useRuns } from "../execution/store";
import { WarningCount } from "../execution/Warnings";
import { runAction } from "../kit/actions";
import { Button, IconButton } from "../kit/Button";
import { formatDuration } from "../kit/format";
import { formatShortcut } from "../kit/keys";
import { Tip } from "../kit/Tip";
import { useDialog } from "../shell/dialogs";
import { showTab } from "../shell/layout";
import { ResumeDialog } from "./ResumeDialog";
import { RunDialog } from "./RunDialog";
import { RunMenu } from "./RunMenu";
import "./runs.css";

function show(run: RunSummary) {
  if (run.id !== currentRuns().newestId) chooseRun(run);
  showTab("runs");
}

export function RunControls() {
  const latest = useStatusRun();
  const mayRun = useMay("start_run");
  const asking = useDialog("runOptions");
  const resuming = useDialog("resume");
  return (
    <div className="run-controls">
      <div role="status" aria-label="Last run">
        {latest && (
          <Button variant="quiet" onClick={() => show(latest)}>
            <StatusIcon status={latest.status} />
            {STATUS_LABELS[latest.status]}
            <WarningCount run={latest} />
            {latest.ended_at && <span className="faint">{formatDuration(latest.started_at, latest.ended_at)}</span>}
          </Button>
        )}
      </div>
      {mayRun && <Buttons />}
      {asking && <RunDialog />}
      {resuming && <ResumeDialog details={resuming} />}
    </div>
  );
}

function Buttons() {
  const running = activeRun(useRunHistory()) !== undefined;
  const request = useRuns((state) => state.request);
  const resumable = useResumable();
  // A run that someone has stopped is more often started anew.
  const resumesFirst = resumable !== null && hasFailure(resumable.run.status);
  const engine = useSession((view) => view.engine?.name);
  const mayPreview = useMay("dry_run");
  return (
    <>
      {resumable && !resumesFirst && !running && <ResumeButton {...resumable} isMain={false} />}
      {mayPreview && (
        <IconButton
          className="wide-only"
          icon={ScanEye}
          label="Effect preview"
          onClick={() => runAction("testing.effects")}
        />
      )}
      {running ? (
        <Button
          className="run-button"
          variant="danger"
          icon={Square}
          disabled={request === "stopping"}
          onClick={stopRun}
        >
          Stop
        </Button>
      ) : (
        <div className="run-split">
          {resumesFirst ? (
            <ResumeButton {...resumable} isMain />
          ) : (
            <Tip text={`Save and run (${formatShortcut("Mod+Enter")})`}>
              <Button
                className="run-button"
                variant="primary"
                icon={Play}
                disabled={request !== null}
                onClick={() => startRun()}
              >
                {engine ? `Run on ${engine}` : "Run"}
              </Button>
            </Tip>
          )}
          <RunMenu disabled={request !== null} hasRun={resumesFirst} />
        </div>
      )}
    </>
  );
}

function ResumeButton({ run, details: { batch, key, is_sub_job }, isMain }: Resumable & { isMain: boolean }) {
  const isBusy = useRuns((state) => state.request !== null);
  return (
    <Tip text={`Continue run #${batch} of ${key.job} on ${key.connection}, with the same variables and window`}>
      <Button
        className={isMain ? "run-button" : undefined}
        variant={isMain ? "primary" : undefined}
        icon={StepForward}
        disabled={isBusy}
        onClick={() => resumeRun(run)}
      >
        {is_sub_job ? "Resume batch" : "Resume"}
      </Button>
    </Tip>
  );
}
