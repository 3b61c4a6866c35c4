import { useEffect } from "react";
import { DdlDialog } from "../ddl/DdlDialog";
import { ComponentDialog } from "../jobs/ComponentDialog";
import { ModelsDialog } from "../models/ModelsDialog";
import { PortableDialog } from "../revisions/PortableDialog";
import { StepHelp } from "../settings/StepHelp";
import { closeDialog, useDialog } from "../shell/dialogs";

/** The dialogs that are about the open job's steps. They end with the job. */
export function StepDialogs() {
  const [ddl, models, component] = [useDialog("ddl"), useDialog("models"), useDialog("makeComponent")];
  const [portable, help] = [useDialog("makePortable"), useDialog("stepHelp")];
  useEffect(() => () => closeDialog("ddl", "models", "makeComponent", "makePortable", "stepHelp"), []);
  return (
    <>
      {ddl && <DdlDialog step={ddl.step} onClose={() => closeDialog("ddl")} />}
      {models && <ModelsDialog topic={models.topic} onClose={() => closeDialog("models")} />}
      {component && <ComponentDialog steps={component.steps} onClose={() => closeDialog("makeComponent")} />}
      {portable && <PortableDialog onClose={() => closeDialog("makePortable")} />}
      {help && <StepHelp type={help.type} onClose={() => closeDialog("stepHelp")} />}
    </>
  );
}
