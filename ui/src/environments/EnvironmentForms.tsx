import { Trash } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useMay } from "../api/access";
import { call } from "../api/call";
import type { EnvironmentInfo, Problem } from "../api/generated";
import { mutate } from "../api/invalidation";
import { useEnvironments } from "../api/project";
import { commandQuery } from "../api/queries";
import { useReply } from "../api/useReply";
import { reanalyze } from "../document/analysis";
import { Labelled } from "../forms/Labelled";
import { Button } from "../kit/Button";
import { Checkbox } from "../kit/Checkbox";
import { isEqual } from "../kit/equality";
import { confirmAction } from "../kit/notices";
import { PairsEditor } from "../kit/PairsEditor";
import { ProblemList } from "../kit/ProblemList";
import { useAttempt } from "../kit/useAttempt";

type Variables = EnvironmentInfo["variables"];
type Edits = { onEdited: (isEdited: boolean) => void };

const PAIRS = { keyLabel: "Name", valueLabel: "Value", addLabel: "Add variable" };

export function ProjectForm({ onEdited }: Edits) {
  const stored = useReply(commandQuery("project_variables", {}));
  const [edited, setEdited] = useState<Variables>();
  const [saved, setSaved] = useState<Variables>();
  const { problems, attempt } = useAttempt();
  const variables = edited ?? stored.data?.variables;
  const change = (pairs: Variables) => {
    setEdited(pairs);
    onEdited(true);
  };
  const submit = async () => {
    if (edited) await call("set_project_variables", { variables: edited });
    setSaved(edited);
    onEdited(false);
    reanalyze();
  };
  return (
    <Form
      title="The project"
      mayChange={useMay("set_project_variables")}
      isEdited={edited !== saved}
      problems={stored.error?.problems ?? problems}
      onSubmit={() => attempt(submit)}
    >
      <Labelled
        label="Variables"
        help="These apply in every environment, unless the environment sets a variable of the same name."
      >
        {variables && <PairsEditor {...PAIRS} pairs={variables} onChange={change} />}
      </Labelled>
    </Form>
  );
}

export function EnvironmentForm({
  stored,
  onEdited,
  children,
}: Edits & { stored: EnvironmentInfo; children: ReactNode }) {
  const { name } = stored;
  const [edits, setEdits] = useState<Partial<EnvironmentInfo>>({});
  const { problems, attempt } = useAttempt();
  const isInUse = useEnvironments().current === name;
  const shown = { ...stored, ...edits };
  const change = (part: Partial<EnvironmentInfo>) => {
    setEdits({ ...edits, ...part });
    onEdited(!isEqual({ ...shown, ...part }, stored));
  };
  const changed = () => {
    setEdits({});
    onEdited(false);
    reanalyze();
  };
  const remove = async () => {
    const description =
      "The environment's variables and connections are removed. Its runs, watermarks and local tables are kept.";
    if (await confirmAction({ title: `Remove ${name}?`, description, action: "Remove environment" }))
      await attempt(() => mutate("remove_environment", { name }).then(changed));
  };
  return (
    <Form
      title={name}
      mayChange={useMay("save_environment")}
      isEdited={!isEqual(shown, stored)}
      problems={problems}
      action={
        <Button icon={Trash} disabled={isInUse} onClick={remove}>
          Remove…
        </Button>
      }
      onSubmit={() => attempt(() => mutate("save_environment", shown).then(changed))}
    >
      <Checkbox checked={shown.protected} onChange={(isProtected) => change({ protected: isProtected })}>
        Protected: show a red bar, and confirm each manual run, test or statement that writes
      </Checkbox>
      <Labelled label="Variables" help="These override the project's and the jobs' variables of the same name.">
        <PairsEditor {...PAIRS} pairs={shown.variables} onChange={(variables) => change({ variables })} />
      </Labelled>
      {children}
    </Form>
  );
}

type FormProps = {
  title: string;
  mayChange: boolean;
  isEdited: boolean;
  problems: Problem[];
  action?: ReactNode;
  onSubmit: () => void;
  children: ReactNode;
};

function Form({ title, mayChange, isEdited, problems, action, onSubmit, children }: FormProps) {
  return (
    <form
      className="environment-form"
      aria-label={title}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      <fieldset className="bare" disabled={!mayChange}>
        <header className="row">
          <h3 className="grow truncate">{title}</h3>
          {action}
          <Button type="submit" variant="primary" disabled={!isEdited}>
            Save
          </Button>
        </header>
        <ProblemList problems={problems} />
        {children}
      </fieldset>
    </form>
  );
}
