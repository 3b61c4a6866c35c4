import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Notice } from "../kit/Notice";
import { closeDialog, useDialog } from "../shell/dialogs";
import { DbtImport, SqlImport } from "./ImportForms";
import { Report } from "./Report";
import "./moving.css";

export function MovingDialogs() {
  const [source, converting, report] = [useDialog("moveIn"), useDialog("converting"), useDialog("sqlReport")];
  return (
    <>
      {source === "sql" && <SqlImport />}
      {source === "dbt" && <DbtImport />}
      {converting && (
        <Dialog
          title="Turning SQL into steps"
          description="The job's connection is asked for the columns of the tables."
          onClose={converting.cancel}
        >
          <Notice busy>Waiting for the answer…</Notice>
          <div className="dialog-actions">
            <Button onClick={converting.cancel}>Cancel</Button>
          </div>
        </Dialog>
      )}
      {report && <Report report={report} onClose={() => closeDialog("sqlReport")} />}
    </>
  );
}
