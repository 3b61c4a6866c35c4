import { History } from "lucide-react";
import { useState } from "react";
import { isOnEngine, useMay } from "../api/access";
import { call } from "../api/call";
import { commandQuery } from "../api/queries";
import { useSession } from "../api/session";
import { useLoad, useReply } from "../api/useReply";
import { reloadAfter } from "../document/opening";
import { mayLeave } from "../document/saving";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { EmptyState } from "../kit/EmptyState";
import { counted, formatDateTime } from "../kit/format";
import { notify, notifyFailure } from "../kit/notices";
import { ProblemList } from "../kit/ProblemList";
import { Select } from "../kit/Select";
import { closeDialog } from "../shell/dialogs";
import { Comparison } from "./Comparison";

const PAGE = 100;

function useRevision(name: string, revision: number | undefined) {
  return useLoad(revision === undefined ? null : String(revision), async () => ({
    revision: revision!,
    title: `Revision ${revision}`,
    job: await call("get_revision", { name, revision: revision! }),
  }));
}

async function rollBack(name: string, revision: number) {
  try {
    if (!(await mayLeave())) return;
    await reloadAfter(name, () => call("roll_back", { name, revision }));
    closeDialog("comparison");
    const title = `${name} was rolled back to revision ${revision}`;
    const kept = "Secrets keep their values, and a paused schedule stays paused.";
    if (isOnEngine()) return notify(title, `${kept} A run in progress keeps the revision that it started with.`);
    notify(title, `${kept} You can undo the rollback.`);
  } catch (error) {
    notifyFailure(`${name} could not be rolled back`, error);
  }
}

export function RevisionsDialog({ name }: { name: string }) {
  const list = useReply(commandQuery("list_revisions", { name }));
  const revisions = list.data ?? [];
  const newest = revisions[0]?.revision;
  const [picked, setPicked] = useState<number>();
  const [other, setOther] = useState<number>();
  const [count, setCount] = useState(PAGE);
  const listed = revisions.slice(0, count);
  const chosen = picked ?? revisions[1]?.revision;
  const against = other ?? newest;
  const one = useRevision(name, chosen);
  const two = useRevision(name, against);
  const pair = one.data && two.data && [one.data, two.data].sort((a, b) => a.revision - b.revision);
  const [isEngine, mayRollBack] = [useSession(isOnEngine), useMay("roll_back")];
  const error = list.error ?? one.error ?? two.error;

  return (
    <Dialog
      wide
      className="comparing"
      title={`Revisions of ${name}`}
      description="Choose a revision to see how it differs from another, or to go back to it."
      onClose={() => closeDialog("comparison")}
    >
      <div className="comparing-body">
        <div className="revisions" role="radiogroup" aria-label="Revisions">
          {listed.map(({ revision, saved_at, author, steps, restores }) => (
            <label key={revision}>
              <input type="radio" name="revision" checked={revision === chosen} onChange={() => setPicked(revision)} />
              <span className="grow">
                <span className="row">
                  <strong className="grow">Revision {revision}</strong>
                  <span className="faint">{formatDateTime(saved_at)}</span>
                </span>
                <span className="truncate faint">
                  {[revision === newest && "Newest", counted(steps, "step"), author].filter(Boolean).join(" · ")}
                </span>
                {restores !== null && (
                  <span className="tag revision-rollback" data-tone="note">
                    Rollback to revision {restores}
                  </span>
                )}
              </span>
            </label>
          ))}
          {listed.length < revisions.length && (
            <Button small variant="quiet" onClick={() => setCount(count + PAGE)}>
              Show older ones
            </Button>
          )}
        </div>
        {error ? (
          <div className="grow results-problems">
            <ProblemList problems={error.problems} />
          </div>
        ) : revisions.length === 1 ? (
          <EmptyState icon={History} title="There is only one revision so far">
            Earlier versions of the job are kept here as you edit it.
          </EmptyState>
        ) : (
          pair && <Comparison key={pair.map(({ revision }) => revision).join()} before={pair[0]!} after={pair[1]!} />
        )}
      </div>
      <div className="dialog-actions">
        {revisions.length > 1 && (
          <label className="row comparing-other">
            Compare with
            <Select
              value={String(against)}
              options={listed.map(({ revision }) => ({
                value: String(revision),
                label: revision === newest ? "The newest" : `Revision ${revision}`,
              }))}
              onChange={(value) => setOther(Number(value))}
            />
          </label>
        )}
        <Button onClick={() => closeDialog("comparison")}>Close</Button>
        <Button
          variant="primary"
          disabled={!mayRollBack || !one.data || one.loading || chosen === newest}
          onClick={() => one.data && rollBack(name, one.data.revision)}
        >
          {chosen === undefined ? "Restore" : `${isEngine ? "Roll back to" : "Restore"} revision ${chosen}`}
        </Button>
      </div>
    </Dialog>
  );
}
