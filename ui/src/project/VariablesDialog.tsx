import { type SubmitEvent, useState } from "react";
import { useMay } from "../api/access";
import { asApiError, call } from "../api/call";
import type { Problem, ProjectVariables } from "../api/generated";
import { commandQuery } from "../api/queries";
import { useReply } from "../api/useReply";
import { reanalyze } from "../document/analysis";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { PairsEditor } from "../kit/PairsEditor";
import { ProblemList } from "../kit/ProblemList";

export function VariablesDialog({ onClose }: { onClose: () => void }) {
  const stored = useReply(commandQuery("project_variables", {}));
  const [edited, setEdited] = useState<ProjectVariables["variables"]>();
  const [refusal, setRefusal] = useState<Problem[]>([]);
  const mayChange = useMay("set_project_variables");
  const variables = edited ?? stored.data?.variables;

  const submit = async (event: SubmitEvent) => {
    event.preventDefault();
    try {
      if (edited) await call("set_project_variables", { variables: edited });
      reanalyze();
      onClose();
    } catch (error) {
      setRefusal(asApiError(error).problems);
    }
  };

  return (
    <Dialog
      wide
      title="Project variables"
      description="Every job can use these as $NAME. A job's own variable of the same name overrides the project's."
      onClose={onClose}
    >
      <form onSubmit={submit}>
        <div className="dialog-body">
          {variables && (
            <PairsEditor
              pairs={variables}
              keyLabel="Name"
              valueLabel="Value"
              addLabel="Add variable"
              onChange={(pairs) => {
                setEdited(pairs);
                setRefusal([]);
              }}
            />
          )}
        </div>
        <div className="dialog-outcome" role="status" aria-label="Outcome">
          <ProblemList problems={stored.error?.problems ?? refusal} />
        </div>
        <div className="dialog-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={!mayChange}>
            Save
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
