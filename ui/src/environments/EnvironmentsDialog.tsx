import { Folder, Layers, Lock, Plus } from "lucide-react";
import { type ComponentType, useState } from "react";
import { useMay } from "../api/access";
import type { EnvironmentInfo } from "../api/generated";
import { mutate } from "../api/invalidation";
import { refreshEnvironments, useEnvironments } from "../api/project";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { confirmAction } from "../kit/notices";
import { Prompt } from "../kit/Prompt";
import { EnvironmentForm, ProjectForm } from "./EnvironmentForms";
import "./environments.css";

type Props = {
  /** Lists the connections of an environment, below its variables. */
  Connections: ComponentType<{ environment: EnvironmentInfo; isInUse: boolean }>;
  onClose: () => void;
};

export function EnvironmentsDialog({ Connections, onClose }: Props) {
  const { current, all } = useEnvironments();
  const [chosenName, setChosenName] = useState(current);
  const [isAdding, setAdding] = useState(false);
  const [isEdited, setEdited] = useState(false);
  const mayAdd = useMay("save_environment");
  const chosen = all.find(({ name }) => name === chosenName);

  const leave = async (go: () => void) => {
    const description = `The changes to ${chosen?.name ?? "the project's variables"} are not saved.`;
    if (isEdited && !(await confirmAction({ title: "Discard your changes?", description, action: "Discard" }))) return;
    go();
  };
  const show = (name: string | null) => {
    setEdited(false);
    setChosenName(name);
  };
  const choose = (name: string | null) => name !== (chosen?.name ?? null) && leave(() => show(name));
  const add = async (name: string) => {
    // A save under a name that is taken would empty that environment.
    const stored = await refreshEnvironments();
    if (stored.all.some((each) => each.name.toLowerCase() === name.toLowerCase()))
      throw new Error(`There is already an environment ${name}.`);
    await mutate("save_environment", { name, protected: false, variables: {}, connections: [] });
    show(name);
  };

  return (
    <Dialog
      wide
      className="environments"
      title="Environments"
      description="An environment, such as dev or prod, overrides variables and connections. It has its own watermarks and its own local database."
      onClose={() => leave(onClose)}
    >
      <div className="environments-body">
        <ul aria-label="Environments">
          <li>
            <button type="button" className="option" aria-current={!chosen} onClick={() => choose(null)}>
              <Folder />
              The project
            </button>
          </li>
          {all.map((each) => (
            <li key={each.name}>
              <button type="button" className="option" aria-current={each === chosen} onClick={() => choose(each.name)}>
                {each.protected ? <Lock /> : <Layers />}
                <span className="grow truncate">{each.name}</span>
                {each.name === current && (
                  <span className="tag" data-tone={each.protected ? "error" : "note"}>
                    In use
                  </span>
                )}
              </button>
            </li>
          ))}
        </ul>
        {chosen ? (
          <EnvironmentForm key={chosen.name} stored={chosen} onEdited={setEdited}>
            <Connections environment={chosen} isInUse={chosen.name === current} />
          </EnvironmentForm>
        ) : (
          <ProjectForm onEdited={setEdited} />
        )}
      </div>
      <div className="dialog-actions">
        <Button icon={Plus} disabled={!mayAdd} onClick={() => leave(() => setAdding(true))}>
          Add environment…
        </Button>
        <div className="grow" />
        <Button onClick={() => leave(onClose)}>Close</Button>
      </div>
      {isAdding && (
        <Prompt
          title="New environment"
          description="The environment starts with an empty local database. On the command line, choose it with --env."
          label="Environment name"
          placeholder="prod"
          action="Add"
          onSubmit={add}
          onClose={() => setAdding(false)}
        />
      )}
    </Dialog>
  );
}
