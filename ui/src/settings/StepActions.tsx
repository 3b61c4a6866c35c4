import { BookOpen, FileCode, RefreshCw, Trash } from "lucide-react";
import { useMay } from "../api/access";
import type { Step } from "../api/generated";
import { stepInfo } from "../api/registry";
import { removeSelection } from "../document/actions";
import { useAnalysis } from "../document/analysis";
import { keysWithWidget } from "../document/schema";
import { IconButton } from "../kit/Button";
import { showDialog } from "../shell/dialogs";

export function StepActions({ step }: { step: Step }) {
  const info = stepInfo(step.type);
  // A step that only writes has the columns of its input, or of its mapping.
  const hasColumns = info?.output || step.from.length > 0 || keysWithWidget(info?.schema, "mapping").length > 0;
  const listsFiles = useAnalysis((state) => state.steps.get(step.id)?.gives === "files");
  const [mayEdit, mayRefresh] = [useMay("save_job"), useMay("refresh_job_metadata")];
  const mayDraft = useMay("ddl_template");
  return (
    <div className="step-actions">
      {info && (
        <IconButton
          icon={BookOpen}
          label="Help and example"
          onClick={() => showDialog("stepHelp", { type: info.type })}
        />
      )}
      {!listsFiles && mayRefresh && (
        <IconButton
          icon={RefreshCw}
          label="Refresh metadata"
          onClick={() => showDialog("refreshMetadata", { step: step.id })}
        />
      )}
      {mayDraft && (
        <IconButton
          icon={FileCode}
          label="DDL template"
          disabled={!hasColumns}
          onClick={() => showDialog("ddl", { step: step.id })}
        />
      )}
      {mayEdit && <IconButton icon={Trash} label="Delete step" onClick={removeSelection} />}
    </div>
  );
}
