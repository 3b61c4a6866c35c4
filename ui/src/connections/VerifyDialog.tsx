import { type SubmitEvent, useEffect, useRef, useState } from "react";
import { asApiError, call, cancellable } from "../api/call";
import type { Problem, Verification } from "../api/generated";
import { Labelled } from "../forms/Labelled";
import { Button } from "../kit/Button";
import { CopyButton } from "../kit/CopyButton";
import { Dialog } from "../kit/Dialog";
import { Notice } from "../kit/Notice";
import { ProblemList, SeverityIcon } from "../kit/ProblemList";
import { TextInput } from "../kit/TextInput";
import { detailsOf, failuresOf, reportText, summaryOf } from "./report";
import { VerifyReport } from "./VerifyReport";
import "./connections.css";

const DESCRIPTION =
  "Runs Tutti's conformance cases in a scratch schema of this database, and then drops that schema. " +
  "It reads none of your tables. On a warehouse it uses a few minutes of compute time.";

type State = { phase: "idle" | "running" | "stopping" | "stopped"; report?: Verification; problems?: Problem[] };

export function VerifyDialog({ name, onClose }: { name: string; onClose: () => void }) {
  const [only, setOnly] = useState("");
  const [{ phase, report, problems = [] }, setState] = useState<State>({ phase: "idle" });
  const work = useRef<AbortController>(null);
  useEffect(() => () => work.current?.abort(), []);
  const isBusy = phase === "running" || phase === "stopping";

  // The reply is awaited after a cancel too, since it tells whether the schema could be dropped.
  const start = async (event: SubmitEvent) => {
    event.preventDefault();
    if (isBusy) return;
    work.current = new AbortController();
    setState({ phase: "running" });
    try {
      const send = (token: string) => call("verify_connection", { name, only: only.trim() || null, token });
      setState({ phase: "idle", report: await cancellable(work.current.signal, send) });
    } catch (error) {
      const failure = asApiError(error);
      setState(failure.code === "cancelled" ? { phase: "stopped" } : { phase: "idle", problems: failure.problems });
    }
  };
  const cancel = () => {
    work.current?.abort();
    setState({ phase: "stopping" });
  };

  return (
    <Dialog wide title={`Verify ${name}`} description={DESCRIPTION} onClose={onClose}>
      <form onSubmit={start}>
        <Labelled label="Only cases with" help="Type part of a case's name. Leave this empty to run every case.">
          <TextInput aria-label="Only cases with" data-own-undo readOnly={isBusy} value={only} onChange={setOnly} />
        </Labelled>
        <div className="dialog-outcome stack" role="status" aria-label="Outcome">
          {phase === "running" && <Notice busy>Running the cases…</Notice>}
          {phase === "stopping" && <Notice busy>Stopping, and dropping the scratch schema…</Notice>}
          {phase === "stopped" && <p className="faint">The verification was stopped.</p>}
          {report && <Summary report={report} />}
          <ProblemList problems={problems} />
        </div>
        {report && <VerifyReport report={report} />}
        <div className="dialog-actions">
          {report && <CopyButton label="Copy report" text={reportText(report)} />}
          <div className="grow" />
          <Button onClick={isBusy ? cancel : onClose}>{isBusy ? "Stop" : "Close"}</Button>
          <Button type="submit" variant="primary" disabled={isBusy}>
            Start
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

function Summary({ report }: { report: Verification }) {
  return (
    <>
      {failuresOf(report).length === 0 ? (
        <Notice>{summaryOf(report)}</Notice>
      ) : (
        <p className="notice" data-tone="error">
          <SeverityIcon severity="error" />
          {summaryOf(report)}
        </p>
      )}
      <p className="field-help copyable">{detailsOf(report)}</p>
    </>
  );
}
