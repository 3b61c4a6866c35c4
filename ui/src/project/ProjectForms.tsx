import { type ReactNode, useId, useState } from "react";
import { Button } from "../kit/Button";
import { PathInput } from "../kit/PathInput";

type FormProps = {
  initial: string;
  action: string;
  busy: boolean;
  onSubmit: (path: string) => void;
  children?: ReactNode;
};

function FolderForm({ initial, action, busy, onSubmit, children }: FormProps) {
  const id = useId();
  const [path, setPath] = useState(initial);
  return (
    <form
      className="welcome-form"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(path.trim());
      }}
    >
      {children}
      <div className="stack">
        <label htmlFor={id}>Project folder</label>
        <PathInput id={id} kind="folder" absolute value={path} onChange={setPath} />
      </div>
      <Button type="submit" variant="primary" disabled={busy || !path.trim()}>
        {action}
      </Button>
    </form>
  );
}

const STARTS = [
  { sample: true, title: "Sample shop", text: "Data files and a job that is ready to run." },
  { sample: false, title: "Empty", text: "A blank canvas for your own data." },
];

type CreateProps = { suggested: string; busy: boolean; onCreate: (path: string, sample: boolean) => void };

export function CreateForm({ suggested, busy, onCreate }: CreateProps) {
  const [sample, setSample] = useState(true);
  return (
    <FolderForm initial={suggested} action="Create project" busy={busy} onSubmit={(path) => onCreate(path, sample)}>
      <div className="starts" role="radiogroup" aria-label="Contents">
        {STARTS.map((start) => (
          <label key={start.title} data-checked={start.sample === sample}>
            <span className="row">
              <strong className="grow">{start.title}</strong>
              <input
                type="radio"
                name="start"
                checked={start.sample === sample}
                onChange={() => setSample(start.sample)}
              />
            </span>
            <span className="faint">{start.text}</span>
          </label>
        ))}
      </div>
    </FolderForm>
  );
}

export function OpenForm({ busy, onOpen }: { busy: boolean; onOpen: (path: string) => void }) {
  return <FolderForm initial="" action="Open project" busy={busy} onSubmit={onOpen} />;
}
