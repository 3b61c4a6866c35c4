import { useState } from "react";
import { isOnEngine } from "../api/access";
import type { BundlePlan } from "../api/generated";
import { useEngines } from "../api/project";
import { engineQuery } from "../api/queries";
import { useLoad, useReply } from "../api/useReply";
import { Labelled } from "../forms/Labelled";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { counted } from "../kit/format";
import { Notice } from "../kit/Notice";
import { notify } from "../kit/notices";
import { ProblemList, SeverityIcon } from "../kit/ProblemList";
import { Select } from "../kit/Select";
import { useAttempt } from "../kit/useAttempt";
import { closeDialog, type PushPull, showDialog } from "../shell/dialogs";
import { PlanView } from "./PlanView";
import { applyPushPull, differing, isConflict, isRefused, planPushPull, runPushed } from "./pushPull";

const WORDS = {
  push: {
    verb: "Push",
    title: "Push to",
    done: "Pushed to",
    description: "A push includes sub-jobs, tests and catalog entries. It never includes connections or secrets.",
    conflict: "A push would overwrite a change on the engine that this project does not have.",
  },
  pull: {
    verb: "Pull",
    title: "Pull from",
    done: "Pulled from",
    description: "A pull includes sub-jobs, tests and catalog entries. A replaced job is kept as a revision.",
    conflict: "A pull would overwrite a change in this project that the engine does not have.",
  },
};

const named = ({ name }: { name: string }) => ({ value: name, label: name });

export function PushPullDialog({ request }: { request: PushPull }) {
  const { direction, engine, job, thenRuns } = request;
  const words = WORDS[direction];
  const engines = useEngines();
  const jobs = useReply(engineQuery(direction === "push" ? null : engine, "list_jobs", {}));
  const change = (part: Partial<PushPull>) => showDialog("engine", { kind: "pushPull", ...request, ...part });
  return (
    <Dialog
      wide
      className="push-pull"
      title={`${words.title} ${engine}`}
      description={words.description}
      onClose={() => closeDialog("engine")}
    >
      <div className="field-pair push-pull-choices">
        <Labelled label="Engine">
          <Select
            aria-label="Engine"
            value={engine}
            options={engines.map(named)}
            onChange={(engine) => change({ engine })}
          />
        </Labelled>
        <Labelled label="Jobs">
          <Select
            aria-label="Jobs"
            value={job ?? ""}
            disabled={thenRuns}
            options={[{ value: "", label: "All jobs" }, ...(jobs.data ?? []).map(named)]}
            onChange={(name) => change({ job: name || null })}
          />
        </Labelled>
      </div>
      <Plan
        key={JSON.stringify(request)}
        request={request}
        onPull={() => change({ direction: "pull", thenRuns: false })}
      />
    </Dialog>
  );
}

function Plan({ request, onPull }: { request: PushPull; onPull: () => void }) {
  const { direction, engine, thenRuns } = request;
  const words = WORDS[direction];
  const first = useLoad("plan", () => planPushPull(request));
  const [later, setLater] = useState<BundlePlan>();
  const { busy, problems, attempt } = useAttempt();
  const plan = later ?? first.data;
  const hasConflict = plan?.changes.some(isConflict) ?? false;

  const apply = async (seen: BundlePlan) => {
    const outcome = await applyPushPull(request, seen);
    if (!outcome.applied) {
      setLater(outcome);
      throw new Error("Something changed meanwhile, so nothing was done. This is the plan now.");
    }
    closeDialog("engine");
    if (thenRuns) return runPushed(request);
    const where = isOnEngine() ? " in the project on this machine" : "";
    notify(`${words.done} ${engine}`, `${counted(differing(outcome).length, "change")}${where}.`);
  };

  return (
    <>
      <div className="dialog-body">
        {plan && <PlanView plan={plan} target={direction === "push" ? engine : "this project"} />}
      </div>
      <div className="dialog-outcome stack" role="status" aria-label="Outcome">
        {first.loading && <Notice busy>Comparing with {engine}…</Notice>}
        {hasConflict && (
          <p className="problem" data-tone="warning">
            <SeverityIcon severity="warning" />
            {words.conflict}
          </p>
        )}
        <ProblemList problems={first.error?.problems ?? problems} />
      </div>
      <div className="dialog-actions">
        {hasConflict && direction === "push" && <Button onClick={onPull}>Pull instead…</Button>}
        <div className="grow" />
        <Button onClick={() => closeDialog("engine")}>Cancel</Button>
        <Button
          variant={hasConflict ? "danger" : "primary"}
          disabled={!plan || busy || isRefused(plan)}
          onClick={() => plan && attempt(() => apply(plan))}
        >
          {hasConflict ? "Overwrite" : words.verb}
          {thenRuns && " and run"}
        </Button>
      </div>
    </>
  );
}
