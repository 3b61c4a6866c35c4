import { FileUp } from "lucide-react";
import { useRef, useState } from "react";
import { engineName, isOnEngine } from "../api/access";
import { call } from "../api/call";
import type { Bundle } from "../api/generated";
import { useLoad } from "../api/useReply";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { counted } from "../kit/format";
import { Notice } from "../kit/Notice";
import { notify } from "../kit/notices";
import { ProblemList } from "../kit/ProblemList";
import { useAttempt } from "../kit/useAttempt";
import { closeDialog } from "../shell/dialogs";
import { PlanView } from "./PlanView";
import { differing, isRefused, saveFirst, showApplied } from "./pushPull";

/** The back end checks the rest. */
async function read(file: File): Promise<Bundle> {
  const content: unknown = await new Response(file).json().catch(() => null);
  if (typeof content === "object" && content !== null && "jobs" in content) return content as Bundle;
  throw new Error(`${file.name} is not a Tutti bundle.`);
}

async function apply(bundle: Bundle, dry_run: boolean) {
  await saveFirst();
  return call("apply_bundle", { bundle, bases: null, dry_run });
}

/** The page reads the file, so that it also reaches an engine from a browser. */
export function BundleDialog() {
  const input = useRef<HTMLInputElement>(null);
  const [chosen, setChosen] = useState<{ file: File; count: number }>();
  const dryRun = useLoad(chosen ? String(chosen.count) : null, async () => {
    const bundle = await read(chosen!.file);
    return { bundle, plan: await apply(bundle, true) };
  });
  const { busy, problems, attempt } = useAttempt();
  const found = dryRun.loading ? undefined : dryRun.data;
  const target = isOnEngine() ? engineName() : "this project";

  const submit = async (bundle: Bundle) => {
    const plan = await apply(bundle, false);
    if (!plan.applied) throw { code: "invalid", problems: plan.problems };
    await showApplied();
    closeDialog("engine");
    notify("The bundle was imported", `${counted(differing(plan).length, "change")}.`);
  };

  return (
    <Dialog
      wide
      className="push-pull"
      title={`Import a bundle into ${target}`}
      description="A dry run comes first: it checks the jobs against the connections there, and shows what would change."
      onClose={() => closeDialog("engine")}
    >
      <div className="row push-pull-choices">
        <Button icon={FileUp} onClick={() => input.current?.click()}>
          Choose a file…
        </Button>
        <span className="truncate">{chosen?.file.name}</span>
        <input
          ref={input}
          hidden
          type="file"
          accept=".json"
          onChange={({ target: field }) => {
            const file = field.files?.[0];
            if (file) setChosen({ file, count: (chosen?.count ?? 0) + 1 });
            // So that the same file can be chosen again.
            field.value = "";
          }}
        />
      </div>
      <div className="dialog-body">{found && <PlanView plan={found.plan} target={target} />}</div>
      <div className="dialog-outcome" role="status" aria-label="Outcome">
        {dryRun.loading ? (
          <Notice busy>Checking…</Notice>
        ) : (
          <ProblemList problems={dryRun.error?.problems ?? problems} />
        )}
      </div>
      <div className="dialog-actions">
        <Button onClick={() => closeDialog("engine")}>Cancel</Button>
        <Button
          variant="primary"
          disabled={!found || busy || isRefused(found.plan)}
          onClick={() => found && attempt(() => submit(found.bundle))}
        >
          Import
        </Button>
      </div>
    </Dialog>
  );
}
