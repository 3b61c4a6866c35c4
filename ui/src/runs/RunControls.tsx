import { Play, ScanEye, Square, StepForward } from "lucide-react";
import { useMay, useView } from "../api/view";
import { showTab } from "../editor/panes";
import { runAction } from "../kit/actions";
import { Button, IconButton } from "../kit/Button";
import { formatDuration } from "../kit/format";
import { spell } from "../kit/keys";
import { Tip } from "../kit/Tip";
import { useRunDialog } from "./actions";
import { STATUS_LABELS } from "./progress";
import { RunDialog } from "./RunDialog";
import { RunMenu } from "./RunMenu";
import { StatusIcon } from "./StatusIcon";
import { activeRun, resumeRun, startRun, stopRun, unfinishedRun, useRuns } from "./store";
import { WarningCount } from "./Warnings";
import "./runs.css";

export function RunControls() {
  const latest = useRuns((state) => state.history[0]);
  const mayRun = useMay("start_run");
  const asking = useRunDialog();
  return (
    <div className="run-controls">
      <div role="status" aria-label="Last run">
        {latest && (
          <Button variant="quiet" onClick={() => showTab("runs")}>
            <StatusIcon status={latest.status} />
            {STATUS_LABELS[latest.status]}
            <WarningCount run={latest} />
            {latest.ended_at && <span className="faint">{formatDuration(latest.started_at, latest.ended_at)}</span>}
          </Button>
        )}
      </div>
      {mayRun && <Buttons />}
      {asking && <RunDialog />}
    </div>
  );
}

function Buttons() {
  const running = useRuns((state) => activeRun(state) !== undefined);
  const request = useRuns((state) => state.request);
  const unfinished = useRuns(unfinishedRun);
  const engine = useView((view) => view.engine?.name);
  const mayPreview = useMay("dry_run");
  return (
    <>
      {unfinished && !running && (
        <Tip text={`Go on with run #${unfinished.id} on ${unfinished.connection}, with the same variables and window`}>
          <Button icon={StepForward} disabled={request !== null} onClick={resumeRun}>
            Resume
          </Button>
        </Tip>
      )}
      {mayPreview && (
        <IconButton
          className="spare"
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
          <Tip text={`Save and run (${spell("Mod+Enter")})`}>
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
          <RunMenu disabled={request !== null} />
        </div>
      )}
    </>
  );
}
