import { useState } from "react";
import { call } from "../api/call";
import type { Job } from "../api/generated";
import { useLoad } from "../api/useReply";
import { editsSettled, sharing } from "../document/actions";
import { dialectLabel } from "../document/dialects";
import { currentJob, edit, jobIfOpen, useDocument } from "../document/store";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Notice } from "../kit/Notice";
import { ProblemList } from "../kit/ProblemList";
import { Comparison } from "./Comparison";
import "./revisions.css";

async function load(): Promise<{ before: Job; after: Job }> {
  await editsSettled();
  const before = currentJob();
  return { before, after: await call("make_portable", { job: before }) };
}

/** Shows the open job as it would be without its dialect, and makes it so. */
export function PortableDialog({ onClose }: { onClose: () => void }) {
  const [round, setRound] = useState(0);
  const { data, error, loading } = useLoad(String(round), load);
  const label = dialectLabel(useDocument(({ job }) => job?.dialect ?? ""));
  const apply = () => {
    // It may have been reloaded meanwhile.
    if (!data || jobIfOpen() !== data.before) return setRound(round + 1);
    edit((job) => sharing(job, data.after));
    onClose();
  };
  return (
    <Dialog
      wide
      className={error ? "" : "comparing"}
      title={error ? "The job cannot be made portable" : "Make portable"}
      description={
        error
          ? "The job was not changed. Fix these problems, and try again."
          : `The job's ${label} SQL is rewritten as Tutti's portable SQL, with the same meaning.`
      }
      onClose={onClose}
    >
      {error ? (
        <div className="dialog-body" role="group" aria-label="Problems" tabIndex={0}>
          <ProblemList located problems={error.problems} />
        </div>
      ) : data ? (
        <div className="comparing-body">
          <Comparison before={{ job: data.before, title: label }} after={{ job: data.after, title: "Portable" }} />
        </div>
      ) : (
        <div className="grow">
          <Notice busy>Rewriting…</Notice>
        </div>
      )}
      <div className="dialog-actions">
        <Button onClick={onClose}>{error ? "Close" : "Cancel"}</Button>
        {!error && (
          <Button variant="primary" disabled={loading} onClick={apply}>
            Make portable
          </Button>
        )}
      </div>
    </Dialog>
  );
}
