import { Prompt } from "../kit/Prompt";
import { closeDialog, type JobNaming } from "../shell/dialogs";
import { nameJob } from "./manage";

function wording(naming: JobNaming) {
  switch (naming.action) {
    case "new":
      return { title: "New job", action: "Create", initial: "" };
    case "rename":
      return { title: `Rename ${naming.job}`, action: "Rename", initial: naming.job };
    case "duplicate":
      return { title: `Duplicate ${naming.job}`, action: "Duplicate", initial: `${naming.job}_copy` };
  }
}

export function NameDialog({ naming }: { naming: JobNaming }) {
  return (
    <Prompt
      {...wording(naming)}
      description="Use this name to run the job from the command line."
      label="Job name"
      placeholder="daily_sales"
      mustChange={naming.action === "rename"}
      onSubmit={(name) => nameJob(naming, name)}
      onClose={() => closeDialog("jobName")}
    />
  );
}
