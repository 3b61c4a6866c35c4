import { ShieldCheck } from "lucide-react";
import { Fragment } from "react";
import { useMay } from "../api/access";
import { call } from "../api/call";
import type { Problem } from "../api/generated";
import { upTo } from "../document/graph";
import { optionsOf } from "../document/schema";
import { currentJob } from "../document/store";
import { Button } from "../kit/Button";
import { CopyButton } from "../kit/CopyButton";
import { isEmpty, isEqual } from "../kit/equality";
import { Notice } from "../kit/Notice";
import { ProblemList } from "../kit/ProblemList";
import { useRequest } from "../kit/useRequest";
import { CHANGES, followsLog, LOG, statementsIn } from "./changeLogs";
import { type FieldProps, useStep } from "./context";
import { EnumField } from "./scalars";

export const isChangeSource = ({ path, schema }: FieldProps) =>
  path === CHANGES && !!optionsOf(schema)?.some((option) => option.const === LOG);

/** How changed rows are found. A log needs settings and rights on its server, which can be checked from here. */
export function ChangesField(props: FieldProps) {
  const { settings, disabled } = useStep();
  const mayCheck = useMay("check");
  return (
    <div className="stack">
      <EnumField {...props} />
      {/* A disabled step's server is not asked, and would pass for ready. */}
      {followsLog(settings) && mayCheck && !disabled && <ServerCheck />}
    </div>
  );
}

/** With an error of the job as a whole, no server is asked. */
const stopsCheck = ({ step, severity }: Problem) => step === null && severity === "error";

function ServerCheck() {
  const { id, settings } = useStep();
  const { data, problems, loading, start } = useRequest(async () => {
    const job = currentJob();
    // Other steps' servers are left alone, but an override would be refused without the step that uses it.
    const all = await call("check", { job: isEmpty(job.overrides) ? upTo(job, id) : job });
    return { settings, found: all.filter((problem) => problem.step === id || stopsCheck(problem)) };
  });
  const found = data && isEqual(data.settings, settings) ? data.found : undefined;
  return (
    <>
      <div>
        <Button small icon={ShieldCheck} onClick={() => loading || start()}>
          Check the server
        </Button>
      </div>
      <div className="stack outcome" role="status" aria-label="Outcome of the check">
        {loading && <Notice busy>Asking the server…</Notice>}
        {found?.every(({ severity }) => severity === "note") && (
          <Notice>The server is ready, and Tutti can read its change log.</Notice>
        )}
        {(found ?? problems).map((problem, index) => (
          <Fragment key={index}>
            <ProblemList problems={[problem]} />
            {statementsIn(problem.cure ?? "").map((statement) => (
              <div key={statement} className="row statement" role="group" aria-label={statement}>
                <code className="grow copyable">{statement}</code>
                <CopyButton small text={`${statement};`} />
              </div>
            ))}
          </Fragment>
        ))}
      </div>
    </>
  );
}
