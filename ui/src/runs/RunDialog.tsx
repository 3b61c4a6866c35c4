import { Play } from "lucide-react";
import { type FormEvent, useState } from "react";
import { useMay } from "../api/access";
import { call } from "../api/call";
import { platformOptions, useConnections } from "../api/connections";
import { jobQuery } from "../api/queries";
import { useLoad, useReply } from "../api/useReply";
import { save } from "../document/saving";
import { currentJob } from "../document/store";
import { isIncremental, startRun } from "../execution/start";
import { Labelled } from "../forms/Labelled";
import { Button } from "../kit/Button";
import { Checkbox } from "../kit/Checkbox";
import { Dialog } from "../kit/Dialog";
import { PairsEditor } from "../kit/PairsEditor";
import { ProblemList } from "../kit/ProblemList";
import { Select } from "../kit/Select";
import { TextInput } from "../kit/TextInput";
import { closeDialog } from "../shell/dialogs";
import { changedValues, RunVariables } from "./RunVariables";

const RELOADS = [
  { value: "new", label: "Load what is new", help: "Each incremental step continues from its watermark." },
  {
    value: "since",
    label: "Load again since…",
    help: "Each incremental step starts from this date, time or number instead.",
  },
  {
    value: "all",
    label: "Full refresh",
    help: "Each incremental step reloads every row of its source, and replaces its table.",
  },
];

const close = () => closeDialog("runOptions");

export function RunDialog() {
  const [job] = useState(currentJob);
  const [typed, setTyped] = useState({});
  const [others, setOthers] = useState({});
  const [connection, setConnection] = useState(job.connection);
  const [allowsOutside, setAllowsOutside] = useState(false);
  const [upTo, setUpTo] = useState("");
  const [reload, setReload] = useState("new");
  const [since, setSince] = useState("");
  const isElsewhere = connection !== job.connection;
  const gaps = useReply(
    isElsewhere ? jobQuery("platform_gaps", [job.name, connection], () => ({ job, connection })) : null,
  );
  const used = useLoad(connection, async () => {
    await save();
    return call("run_variables", { job: job.name, variables: {}, on: isElsewhere ? connection : null });
  });
  const variables = used.data ?? [];
  const mayRedirect = useMay("platform_gaps");
  const platforms = platformOptions(useConnections());

  const submit = (event: FormEvent) => {
    event.preventDefault();
    close();
    void startRun({
      ...(isElsewhere && { on: connection, skip_outside: !allowsOutside }),
      variables: { ...changedValues(variables, typed), ...others },
      up_to: upTo || null,
      full_refresh: reload === "all",
      since: reload === "since" ? since.trim() : null,
    });
  };

  // It opens with its fields, so that the first of them gets the focus.
  if (!used.data && !used.error) return null;
  return (
    <Dialog wide title={`Run ${job.name}`} description="These choices apply only to this run." onClose={close}>
      <form onSubmit={submit}>
        <div className="dialog-body">
          <Labelled label="Variables" help="The run uses these values. Change or add one to override it.">
            <RunVariables variables={variables} typed={typed} onChange={setTyped} />
            <ProblemList located problems={used.error?.problems ?? []} />
            <PairsEditor
              pairs={others}
              keyLabel="Name"
              valueLabel="Value"
              addLabel="Add variable"
              onChange={setOthers}
            />
          </Labelled>
          <Labelled label="Connection">
            <Select
              aria-label="Connection"
              value={connection}
              options={platforms}
              disabled={!mayRedirect}
              onChange={setConnection}
            />
          </Labelled>
          {isElsewhere && (
            <div className="field">
              <Checkbox checked={allowsOutside} onChange={setAllowsOutside}>
                Allow outside steps
              </Checkbox>
              <p className="field-help">
                Shell scripts, and steps that would change anything outside {connection},{" "}
                {allowsOutside ? "really run." : "are skipped."}
              </p>
            </div>
          )}
          {isElsewhere && !gaps.loading && <ProblemList located problems={gaps.data ?? gaps.error?.problems ?? []} />}
          <Labelled label="Steps">
            <Select
              aria-label="Steps"
              value={upTo}
              options={[
                { value: "", label: "The whole job" },
                ...job.steps.map(({ id }) => ({ value: id, label: `Up to ${id}` })),
              ]}
              onChange={setUpTo}
            />
          </Labelled>
          {isIncremental() && (
            <Labelled label="Incremental steps" help={RELOADS.find(({ value }) => value === reload)?.help}>
              <div className="run-reload">
                <Select aria-label="Incremental steps" value={reload} options={RELOADS} onChange={setReload} />
                {reload === "since" && (
                  <TextInput aria-label="Since" placeholder="2025-01-31 00:00:00" value={since} onChange={setSince} />
                )}
              </div>
            </Labelled>
          )}
        </div>
        <div className="dialog-actions">
          <Button onClick={close}>Cancel</Button>
          <Button type="submit" variant="primary" icon={Play} disabled={reload === "since" && !since.trim()}>
            Start run
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
