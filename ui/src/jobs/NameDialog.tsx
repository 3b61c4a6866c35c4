import { useState } from "react";
import { asApiError } from "../api/call";
import type { Problem } from "../api/generated";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { ProblemList } from "../kit/ProblemList";
import { TextInput } from "../kit/TextInput";
import { askForName, nameJob, type Naming } from "./store";

function wording(naming: Naming) {
  switch (naming.action) {
    case "new":
      return { title: "New job", action: "Create", initial: "" };
    case "rename":
      return { title: `Rename ${naming.job}`, action: "Rename", initial: naming.job };
    case "duplicate":
      return { title: `Duplicate ${naming.job}`, action: "Duplicate", initial: `${naming.job}_copy` };
  }
}

export function NameDialog({ naming }: { naming: Naming }) {
  const { title, action, initial } = wording(naming);
  const [name, setName] = useState(initial);
  const [problems, setProblems] = useState<Problem[]>([]);
  const [busy, setBusy] = useState(false);
  const close = () => askForName(null);
  const unchanged = naming.action === "rename" && name.trim() === initial;

  return (
    <Dialog title={title} description="The command line knows a job by its name." onClose={close}>
      <form
        className="stack"
        onSubmit={async (event) => {
          event.preventDefault();
          setBusy(true);
          await nameJob(naming, name.trim()).then(close, (error: unknown) => setProblems(asApiError(error).problems));
          setBusy(false);
        }}
      >
        <TextInput aria-label="Job name" placeholder="daily_sales" data-own-undo value={name} onChange={setName} />
        <ProblemList problems={problems} />
        <div className="dialog-actions">
          <Button onClick={close}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={busy || unchanged || !name.trim()}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
