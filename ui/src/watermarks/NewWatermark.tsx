import { useState } from "react";
import { platformOptions, useConnections } from "../api/connections";
import type { OneWatermark, WatermarkChange } from "../api/generated";
import { commandQuery } from "../api/queries";
import { useReply } from "../api/useReply";
import { Labelled } from "../forms/Labelled";
import { Button } from "../kit/Button";
import { ProblemList } from "../kit/ProblemList";
import { Select } from "../kit/Select";
import { TextInput } from "../kit/TextInput";
import { useAttempt } from "../kit/useAttempt";

type Props = {
  job: string;
  jobs: { value: string; label: string }[];
  names: string[];
  onChange: (watermark: OneWatermark, change: WatermarkChange) => Promise<void>;
};

/** Gives a value to a watermark that no run has saved yet. */
export function NewWatermark({ jobs, names, onChange, ...initial }: Props) {
  const platforms = platformOptions(useConnections());
  const [job, setJob] = useState(initial.job || (jobs[0]?.value ?? ""));
  const stored = useReply(commandQuery("get_job", { name: job }));
  const [chosen, setChosen] = useState<string>();
  const connection = chosen ?? stored.data?.job.connection ?? "";
  const [instance, setInstance] = useState("");
  const [name, setName] = useState(names[0] ?? "");
  const [value, setValue] = useState("");
  const { problems, attempt } = useAttempt();

  return (
    <form
      className="watermark-detail"
      aria-label="Set a watermark"
      onSubmit={(event) => {
        event.preventDefault();
        const key = { job, connection, instance: instance.trim() };
        void attempt(() => onChange({ key, name }, { kind: "set", value }));
      }}
    >
      <div className="field-pair">
        <Labelled label="Job">
          <Select aria-label="Job" autoFocus value={job} options={jobs} onChange={setJob} />
        </Labelled>
        <Labelled label="Connection">
          <Select aria-label="Connection" value={connection} options={platforms} onChange={setChosen} />
        </Labelled>
      </div>
      <Labelled label="Instance" help="Leave this empty unless the job runs as a named instance.">
        <TextInput className="mono" aria-label="Instance" value={instance} onChange={setInstance} />
      </Labelled>
      <Labelled label="Variable">
        <Select
          aria-label="Variable"
          value={name}
          options={names.map((each) => ({ value: each, label: each }))}
          onChange={setName}
        />
      </Labelled>
      <Labelled label="Value">
        <TextInput className="mono" aria-label="Value" value={value} onChange={setValue} />
      </Labelled>
      <div className="row">
        <Button type="submit" variant="primary" disabled={!value || !connection || stored.loading}>
          Set
        </Button>
      </div>
      <div role="status" aria-label="Outcome">
        <ProblemList problems={[...problems, ...(stored.error?.problems ?? [])]} />
      </div>
    </form>
  );
}
