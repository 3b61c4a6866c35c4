import { type ReactNode, useEffect, useRef, useState } from "react";
import { cancellable } from "../api/call";
import { BUILT_IN, platformOptions, useConnections } from "../api/connections";
import type { Migrated } from "../api/generated";
import { mutate } from "../api/invalidation";
import { useJobs } from "../api/project";
import { DIALECTS } from "../document/dialects";
import { jobIfOpen } from "../document/store";
import { Labelled } from "../forms/Labelled";
import { Button } from "../kit/Button";
import { Checkbox } from "../kit/Checkbox";
import { Dialog } from "../kit/Dialog";
import { counted } from "../kit/format";
import { Notice } from "../kit/Notice";
import { notify, notifyFailure } from "../kit/notices";
import { PathInput } from "../kit/PathInput";
import { ProblemList } from "../kit/ProblemList";
import { Select } from "../kit/Select";
import { TextInput } from "../kit/TextInput";
import { useAttempt } from "../kit/useAttempt";
import { closeDialog, showDialog } from "../shell/dialogs";
import { importAndOpen } from "./transfer";

type Target = { connection: string; dialect: string | null };

type Props = {
  title: string;
  description: string;
  /** Whose dialect it is, if none is chosen. */
  unsetDialect: string;
  isReady: boolean;
  /** The back end cannot stop it. */
  runsToEnd?: boolean;
  send: (target: Target, signal: AbortSignal) => Promise<Migrated>;
  children: ReactNode;
  options?: ReactNode;
};

const close = () => closeDialog("moveIn");

function tell({ names, report, comparisons }: Migrated) {
  const [title, description] = [`Imported ${counted(names.length, "job")}`, names.join(", ")];
  if (report.length + comparisons.length === 0) notify(title, description);
  else showDialog("sqlReport", { title, description, problems: report, comparisons });
}

function ImportForm({ title, description, unsetDialect, isReady, runsToEnd, send, children, options }: Props) {
  const platforms = platformOptions(useConnections());
  const [connection, setConnection] = useState(() => jobIfOpen()?.connection ?? BUILT_IN);
  const [dialect, setDialect] = useState("");
  const { busy, problems, attempt } = useAttempt();
  const stop = useRef<AbortController>(null);
  useEffect(() => () => stop.current?.abort(), []);
  const isStuck = busy && runsToEnd;

  const submit = async () => {
    const { signal } = (stop.current = new AbortController());
    const imported = await importAndOpen(() => send({ connection, dialect: dialect || null }, signal));
    if (!imported) return;
    if (!signal.aborted) close();
    tell(imported);
  };

  return (
    <Dialog wide title={title} description={description} onClose={() => isStuck || close()}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void attempt(submit);
        }}
      >
        <div className="dialog-body moving-body">
          {children}
          <div className="field-pair">
            <Labelled label="Connection" help="Where the tables are, and where the SQL runs.">
              <Select aria-label="Connection" value={connection} options={platforms} onChange={setConnection} />
            </Labelled>
            <Labelled label="SQL dialect" help="The platform that the SQL was written for.">
              <Select
                aria-label="SQL dialect"
                value={dialect}
                options={[{ value: "", label: unsetDialect }, ...DIALECTS]}
                onChange={setDialect}
              />
            </Labelled>
          </div>
          {options}
        </div>
        <div className="dialog-outcome" role="status" aria-label="Outcome" tabIndex={problems.length > 0 ? 0 : -1}>
          {busy && <Notice busy>Importing…</Notice>}
          <ProblemList located problems={problems} />
        </div>
        <div className="dialog-actions">
          <Button disabled={isStuck} onClick={close}>
            Cancel
          </Button>
          <Button type="submit" variant="primary" disabled={busy || !isReady}>
            Import
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

export function SqlImport() {
  const [typedName, setName] = useState("");
  const [sql, setSql] = useState("");
  const [verify, setVerify] = useState(false);
  const name = typedName.trim();
  const isTaken = useJobs().some((job) => job.name === name);

  // The page's own dialog gives the text, where the system's would give only a path.
  const chooseFile = () => {
    const input = Object.assign(document.createElement("input"), { type: "file", accept: ".sql,.txt" });
    input.onchange = () => {
      const file = input.files?.[0];
      file?.text().then(
        (text) => {
          setSql(text);
          setName((now) => now || file.name.replace(/\.\w+$/, ""));
        },
        (error: unknown) => notifyFailure(`${file.name} could not be read`, error),
      );
    };
    input.click();
  };

  return (
    <ImportForm
      title="Import SQL"
      description="A query or a script becomes a job of steps."
      unsetDialect="The connection's"
      isReady={name !== "" && sql.trim() !== ""}
      send={(target, signal) =>
        cancellable(signal, (token) => mutate("import_sql", { ...target, name, sql, verify, token }))
      }
      options={
        <div>
          <Checkbox checked={verify} onChange={setVerify}>
            Compare the rows
          </Checkbox>
          <p className="field-help">Runs both the SQL and the job on the connection, on tables of their own.</p>
        </div>
      }
    >
      <Labelled label="Job name" help={isTaken ? "A job has this name. The import becomes its newest revision." : ""}>
        <TextInput aria-label="Job name" data-own-undo value={typedName} onChange={setName} />
      </Labelled>
      <Labelled
        label="SQL"
        action={
          <Button small onClick={chooseFile}>
            Open a file…
          </Button>
        }
      >
        <textarea
          className="input mono"
          aria-label="SQL"
          placeholder="Paste it here"
          rows={10}
          spellCheck={false}
          data-own-undo
          value={sql}
          onChange={(event) => setSql(event.target.value)}
        />
      </Labelled>
    </ImportForm>
  );
}

export function DbtImport() {
  const [path, setPath] = useState("");
  return (
    <ImportForm
      runsToEnd
      title="Import a dbt project"
      description="Its models become jobs, with a batch that runs them. A job whose name is taken becomes that job's newest revision."
      unsetDialect="The manifest's"
      isReady={path.trim() !== ""}
      send={(target) => mutate("import_dbt", { ...target, path: path.trim() })}
    >
      <Labelled label="Manifest" help="`dbt compile` writes it as `target/manifest.json`.">
        <PathInput
          absolute
          kind="file"
          aria-label="Manifest"
          placeholder="The full path of manifest.json"
          data-own-undo
          value={path}
          onChange={setPath}
        />
      </Labelled>
    </ImportForm>
  );
}
