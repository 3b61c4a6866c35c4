import { GitCompareArrows, Square } from "lucide-react";
import { type FormEvent, useState } from "react";
import { call, cancellable } from "../api/call";
import { BUILT_IN } from "../api/connections";
import type { DiffTables } from "../api/generated";
import type { Table } from "../api/tables";
import { Labelled } from "../forms/Labelled";
import { Button } from "../kit/Button";
import { EmptyState } from "../kit/EmptyState";
import { isEqual } from "../kit/equality";
import { Notice } from "../kit/Notice";
import { ProblemList } from "../kit/ProblemList";
import { Sheet } from "../kit/Sheet";
import { TextInput } from "../kit/TextInput";
import { useRequest } from "../kit/useRequest";
import { parseWords } from "../kit/words";
import { DiffReport } from "./DiffReport";
import { SideFields } from "./SideFields";
import "./diff.css";

const SAMPLE_ROWS = 1000;

export function DiffSheet({ first, onClose }: { first: Table | null; onClose: () => void }) {
  const [before, setBefore] = useState({ connection: first?.connection ?? BUILT_IN, table: first?.path ?? "" });
  const [after, setAfter] = useState({ connection: before.connection, table: "" });
  const [keys, setKeys] = useState("");
  const [ignored, setIgnored] = useState("");
  const request: Omit<DiffTables, "token"> = {
    old: { ...before, table: before.table.trim() },
    new: { ...after, table: after.table.trim() },
    keys: parseWords(keys),
    ignore: parseWords(ignored),
    limit: SAMPLE_ROWS,
  };
  const { data, problems, loading, cancelled, start, cancel } = useRequest(async (signal) => ({
    request,
    diff: await cancellable(signal, (token) => call("diff", { ...request, token })),
  }));
  const submit = (event: FormEvent) => {
    event.preventDefault();
    start();
  };

  return (
    <Sheet
      title="Compare two tables"
      description="Rows are matched by key. Neither table is changed."
      onClose={onClose}
    >
      <form className="diff-form" onSubmit={submit}>
        <SideFields label="Old" side={before} onChange={setBefore} />
        <SideFields label="New" side={after} onChange={setAfter} />
        <Labelled label="Keys">
          <TextInput className="mono" aria-label="Keys" placeholder="The primary key" value={keys} onChange={setKeys} />
        </Labelled>
        <Labelled label="Columns to ignore">
          <TextInput
            className="mono"
            aria-label="Columns to ignore"
            placeholder="Separated by commas"
            value={ignored}
            onChange={setIgnored}
          />
        </Labelled>
        {loading ? (
          <Button key="cancel" icon={Square} onClick={cancel}>
            Stop
          </Button>
        ) : (
          <Button type="submit" icon={GitCompareArrows} disabled={!request.old.table || !request.new.table}>
            Compare
          </Button>
        )}
      </form>
      <section className="detail-pane" aria-label="Differences" tabIndex={0}>
        {loading && <Notice busy>Reading both tables…</Notice>}
        <ProblemList problems={problems} />
        {data && !isEqual(data.request, request) && (
          <p className="faint">The choices above have changed since this comparison.</p>
        )}
        {data && <DiffReport diff={data.diff} />}
        {!data && !loading && problems.length === 0 && (
          <EmptyState icon={GitCompareArrows} title={cancelled ? "The comparison was stopped" : "Choose two tables"}>
            They may be on different connections. Both are read in full.
          </EmptyState>
        )}
      </section>
    </Sheet>
  );
}
