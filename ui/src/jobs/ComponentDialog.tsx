import { makeComponent } from "../document/components";
import { counted } from "../kit/format";
import { Prompt } from "../kit/Prompt";

export function ComponentDialog({ steps, onClose }: { steps: string[]; onClose: () => void }) {
  return (
    <Prompt
      title="Make a component"
      description={`Any job can use it as one step. Here it takes the place of ${counted(steps.length, "step")}.`}
      label="Component name"
      placeholder="clean_email"
      action="Make component"
      onSubmit={(name) => makeComponent(steps, name)}
      onClose={onClose}
    />
  );
}
