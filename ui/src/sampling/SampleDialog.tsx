import { Play } from "lucide-react";
import { type SubmitEvent, useState } from "react";
import { call, cancellable } from "../api/call";
import { BUILT_IN } from "../api/connections";
import type { Job, Problem, SampledTable } from "../api/generated";
import { invalidateTables } from "../api/invalidation";
import { currentSession } from "../api/session";
import { useLoad } from "../api/useReply";
import { useAnalysis } from "../document/analysis";
import { currentJob } from "../document/store";
import { startRun } from "../execution/start";
import { Labelled } from "../forms/Labelled";
import { Button } from "../kit/Button";
import { Checkbox } from "../kit/Checkbox";
import { CommaInput } from "../kit/CommaInput";
import { Dialog } from "../kit/Dialog";
import { counted } from "../kit/format";
import { Notice } from "../kit/Notice";
import { readJsonPreference, writePreference } from "../kit/preferences";
import { ProblemList } from "../kit/ProblemList";
import { TextInput } from "../kit/TextInput";

const MOST_OFFERED = 60;

/** The columns of the steps that only read. */
function useSourceColumns(job: Job): string[] {
  const steps = useAnalysis((state) => state.steps);
  const sources = job.steps.filter(({ from }) => from.length === 0);
  const names = sources.flatMap(({ id }) => steps.get(id)?.columns ?? []).map(({ name }) => name);
  return [...new Set(names)].filter((name) => !name.includes(",")).slice(0, MOST_OFFERED);
}

export function SampleDialog({ onClose }: { onClose: () => void }) {
  const [job] = useState(currentJob);
  const offered = useSourceColumns(job);
  // What was masked once must not come unmasked with the next sample.
  const maskKey = `mask:${currentSession().storageKey}:${job.name}`;
  const [mask, setMask] = useState(() => [readJsonPreference(maskKey) ?? []].flat().map(String));
  const [rows, setRows] = useState("1000");
  const [replace, setReplace] = useState(false);
  const [tries, setTries] = useState({ count: 0, isShown: false });
  const sample = useLoad(tries.isShown ? String(tries.count) : null, async (signal) => {
    const request = { job, rows: Number(rows), mask, replace };
    const tables = await cancellable(signal, (token) => call("sample_job", { ...request, token }));
    invalidateTables(BUILT_IN);
    return tables;
  });
  const { data, error } = tries.isShown && !sample.loading ? sample : { data: undefined, error: undefined };

  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    writePreference(maskKey, JSON.stringify(mask));
    setTries({ count: tries.count + 1, isShown: true });
  };
  const rehearse = () => {
    onClose();
    void startRun({ on: BUILT_IN, skip_outside: true });
  };

  return (
    <Dialog
      wide
      title={`Sample for ${job.name}`}
      description="Copies some rows of each table that the job reads into local, under the same names. The sample follows the job's joins, so joined rows still match."
      onClose={onClose}
    >
      <form onSubmit={submit}>
        <div className="dialog-body">
          <Labelled label="Rows" help="Rows to copy from the first table. Tables joined to it get their matching rows.">
            <TextInput aria-label="Rows" inputMode="numeric" value={rows} onChange={setRows} />
          </Labelled>
          <Labelled
            label="Masked columns"
            help="A name, or `table.column`. Columns that are tagged as personal are always masked."
          >
            <CommaInput
              aria-label="Masked columns"
              placeholder="email, customers.name"
              items={mask}
              onChange={setMask}
            />
            <div className="tag-filter" role="group" aria-label="Columns of the sources">
              {offered.map((name) => (
                <button
                  key={name}
                  type="button"
                  className="truncate"
                  aria-pressed={mask.includes(name)}
                  onClick={() => setMask(mask.includes(name) ? mask.filter((each) => each !== name) : [...mask, name])}
                >
                  {name}
                </button>
              ))}
            </div>
          </Labelled>
          <Checkbox checked={replace} onChange={setReplace}>
            Replace tables in local that are not samples
          </Checkbox>
          {data && data.length > 0 && <SampledTables tables={data} />}
        </div>
        <div className="dialog-outcome" role="status" aria-label="Outcome">
          {sample.loading && <Notice busy>Copying rows…</Notice>}
          {data && (
            <Notice>
              {data.length > 0 ? `Copied ${counted(data.length, "table")}.` : "The job reads no table outside local."}
            </Notice>
          )}
          <ProblemList problems={(error?.problems ?? []).map(withoutFlag)} />
        </div>
        <div className="dialog-actions">
          <Button icon={Play} disabled={sample.loading} onClick={rehearse}>
            Rehearse on local
          </Button>
          <div className="grow" />
          {sample.loading ? (
            <Button onClick={() => setTries({ ...tries, isShown: false })}>Stop</Button>
          ) : (
            <Button onClick={onClose}>Close</Button>
          )}
          <Button type="submit" variant="primary" disabled={sample.loading || !/^\d{1,9}$/.test(rows.trim())}>
            Copy sample
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

/** The command line's flag is a checkbox here. */
const withoutFlag = (problem: Problem) => ({ ...problem, cure: problem.cure?.replace(" (--replace)", "") ?? null });

function SampledTables({ tables }: { tables: SampledTable[] }) {
  return (
    <table className="listing copyable" aria-label="Sampled tables">
      <thead>
        <tr>
          <th>Table</th>
          <th>From</th>
          <th>Rows</th>
          <th>Follows</th>
          <th>Masked</th>
        </tr>
      </thead>
      <tbody>
        {tables.map(({ connection, table, rows, follows, masked }, index) => (
          <tr key={index}>
            <th scope="row">{table}</th>
            <td>{connection}</td>
            <td>{rows.toLocaleString("en")}</td>
            <td>{follows.join(", ")}</td>
            <td>{masked.join(", ")}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
