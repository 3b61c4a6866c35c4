import { FlaskConical, Square } from "lucide-react";
import type { ReactNode } from "react";
import { call, cancellable } from "../api/call";
import type { Step } from "../api/generated";
import { stepInfo } from "../api/registry";
import { useAnalysis } from "../document/analysis";
import { upTo } from "../document/graph";
import { keysWithWidget } from "../document/schema";
import { currentJob } from "../document/store";
import { askIfProtected } from "../execution/protected";
import { shownRunId, useRuns } from "../execution/store";
import { useActions } from "../kit/actions";
import { Button } from "../kit/Button";
import { isEqual } from "../kit/equality";
import { Notice } from "../kit/Notice";
import { ProblemList } from "../kit/ProblemList";
import { useRequest } from "../kit/useRequest";
import { OutputBox } from "./ScriptOutput";

/** `children` tell of the run on the canvas. A test's result takes their place, until another run shows. */
export function StepTester({ step: { id, type, settings }, children }: { step: Step; children: ReactNode }) {
  const run = useRuns(shownRunId);
  const { data, problems, loading, cancelled, start, cancel } = useRequest(async (signal) => {
    const job = upTo(currentJob(), id);
    const test = await askIfProtected(
      {
        verb: "Test",
        subject: id,
        consequence: "The test uses this environment's connections, and may change data there.",
      },
      (confirmed) => cancellable(signal, (token) => call("test_step", { job, step: id, token, confirmed })),
    );
    return test && { run, settings, ...test };
  });
  useActions([{ id: "test-step", label: "Test the step", group: "Run", isEnabled: () => !loading, run: start }]);
  const help = useAnalysis((state) => state.steps.get(id)?.gives === "files")
    ? "Lists the files that a run would take, and marks none as seen."
    : keysWithWidget(stepInfo(type)?.schema, "control_test").length > 0
      ? "Runs the step's queries, and records no result."
      : "Runs only this step. A shell script really runs; a SQL script is rolled back.";
  const result = data && data.run === run ? data : undefined;
  return (
    <>
      <div className="row">
        <Button icon={loading ? Square : FlaskConical} onClick={loading ? cancel : start}>
          {loading ? "Stop test" : "Test"}
        </Button>
        <p className="field-help grow">{help}</p>
      </div>
      <div className="test-result stack" role="status" aria-label="Test result">
        {loading && <Notice busy>Testing…</Notice>}
        {cancelled && <p className="field-help">The test was stopped.</p>}
        {result && !isEqual(result.settings, settings) && (
          <p className="field-help">The step has changed since this test.</p>
        )}
        {result && !result.problem && <Notice>The test ended without an error.</Notice>}
        <ProblemList problems={result?.problem ? [result.problem] : problems} />
        {result?.output && <OutputBox label="Output of the test" text={result.output} />}
      </div>
      {!result && !loading && children}
    </>
  );
}
