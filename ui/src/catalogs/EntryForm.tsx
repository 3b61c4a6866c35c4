import { Trash, Undo2 } from "lucide-react";
import { useMemo } from "react";
import { BUILT_IN } from "../api/connections";
import type { Job, Step } from "../api/generated";
import { useStepTypes } from "../api/registry";
import { isObject, keysWithWidget, type Schema } from "../document/schema";
import { PlaceholderJob, StepContext } from "../forms/context";
import { Labelled } from "../forms/Labelled";
import { ObjectFields } from "../forms/ObjectFields";
import { Button } from "../kit/Button";
import { ProblemList } from "../kit/ProblemList";
import { TextInput } from "../kit/TextInput";
import { useAttempt } from "../kit/useAttempt";
import { useCatalogsRefusal } from "./catalogs";
import type { Draft, Entry } from "./entries";

/** A step's widgets draw the form, and they ask for their choices on behalf of a step that runs control tests. */
function usePlaceholder(): { step: Step; job: Job } {
  const type = useStepTypes().find(({ schema }) => keysWithWidget(schema, "control_test").length > 0)?.type ?? "";
  return useMemo(() => {
    const step = { id: "tutti_catalog_entry", type, from: [], after: [], settings: {} };
    return { step, job: { name: "catalog", connection: BUILT_IN, tags: [], variables: {}, steps: [step], layout: {} } };
  }, [type]);
}

type Props = {
  schema: Schema;
  draft: Draft;
  /** There is none yet for a new one. */
  entry: Entry | undefined;
  isEdited: boolean;
  onChange: (draft: Draft) => void;
  onSave: () => Promise<void>;
  onRemove: () => Promise<void>;
};

export function EntryForm({ schema, draft, entry, isEdited, onChange, onSave, onRemove }: Props) {
  const { problems, attempt } = useAttempt();
  const { step, job } = usePlaceholder();
  const mayEdit = useCatalogsRefusal() === null;
  const isRenamed = entry?.isStored && draft.name.trim() !== entry.name;
  const canSave = isEdited && draft.name.trim() !== "";
  return (
    <>
      <fieldset className="catalog-form" disabled={!mayEdit}>
        <Labelled
          label="Name"
          help={isRenamed ? "After a rename, choose this entry again in each step that uses it." : undefined}
        >
          <TextInput
            className="mono"
            aria-label="Name"
            autoFocus={!entry}
            value={draft.name}
            onChange={(name) => onChange({ ...draft, name })}
          />
        </Labelled>
        <PlaceholderJob value={job}>
          <StepContext value={step}>
            <ObjectFields
              schema={schema}
              path=""
              label={draft.name}
              value={draft.settings}
              onChange={(value) => onChange({ ...draft, settings: isObject(value) ? value : {} })}
            />
          </StepContext>
        </PlaceholderJob>
      </fieldset>
      <div className="catalog-actions stack">
        <ProblemList problems={problems} />
        <div className="row">
          <Button variant="primary" disabled={!canSave} onClick={() => attempt(onSave)}>
            Save
          </Button>
          <span className="grow faint" role="status" aria-label="Entry state">
            {isEdited
              ? "Not saved"
              : entry?.isStored
                ? "Saved"
                : entry && "Built in. A change applies only to this project."}
          </span>
          {mayEdit && entry?.isStored && (
            <Button icon={entry.isBuiltIn ? Undo2 : Trash} onClick={() => attempt(onRemove)}>
              {entry.isBuiltIn ? "Back to the built-in one" : "Remove"}
            </Button>
          )}
        </div>
      </div>
    </>
  );
}
