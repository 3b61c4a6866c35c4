import { CircleSlash, LoaderCircle, Play, RefreshCw, Table2 } from "lucide-react";
import { useState } from "react";
import { call } from "../api/call";
import type { Rows } from "../api/generated";
import { useQuery } from "../api/useQuery";
import { reanalyze } from "../document/analysis";
import { fingerprint } from "../document/graph";
import { currentJob, useDocument } from "../document/store";
import { Button, IconButton } from "../kit/Button";
import { EmptyState } from "../kit/EmptyState";
import { counted } from "../kit/format";
import { ProblemList } from "../kit/ProblemList";
import { Select } from "../kit/Select";
import { useRuns } from "../runs/store";
import { DataGrid } from "./DataGrid";

const TYPING_PAUSE_MS = 500;
const LIMITS = [100, 1000, 10_000].map((limit) => ({
  value: String(limit),
  label: `Limit ${limit.toLocaleString("en")}`,
}));

async function preview(step: string, limit: number, signal: AbortSignal): Promise<Rows> {
  const token = crypto.getRandomValues(new Uint32Array(2)).join("-");
  // If the cancellation fails, the preview runs to its end and its rows are dropped.
  const cancel = () => void call("cancel_preview", { token }).catch(() => undefined);
  signal.addEventListener("abort", cancel);
  try {
    return await call("preview", { job: currentJob(), step, limit, token });
  } finally {
    signal.removeEventListener("abort", cancel);
    // A preview teaches the back end the columns of a server's tables.
    reanalyze();
  }
}

type Props = { step: string; connection: string };

export function PreviewTab(props: Props) {
  const { data, loading } = useQuery("connections", () => call("list_connections", {}));
  if (loading) return null;
  // A query on a server may cost money, so there only a click starts one.
  return <Preview {...props} automatic={data?.find(({ name }) => name === props.connection)?.kind === "duckdb"} />;
}

function Preview({ step, connection, automatic }: Props & { automatic: boolean }) {
  const logic = useDocument(({ job }) => job && fingerprint(job, step));
  const runsEnded = useRuns((state) => state.ended);
  const [limit, setLimit] = useState("100");
  const [asked, setAsked] = useState({ times: 0, subject: "" });
  const [cancelledKey, setCancelledKey] = useState<string | null>(null);

  const subject = [logic, limit, runsEnded].join(" ");
  const key = `${asked.times} ${automatic ? subject : ""}`;
  const waiting = !automatic && asked.times === 0;
  const stale = !automatic && !waiting && asked.subject !== subject;
  const cancelled = key === cancelledKey;
  const { data, error, loading } = useQuery(
    waiting || cancelled ? null : key,
    (signal) => preview(step, Number(limit), signal),
    automatic ? TYPING_PAUSE_MS : 0,
  );

  const ask = () => setAsked({ times: asked.times + 1, subject });
  const askButton = (
    <Button small={!waiting} variant={waiting || stale ? "primary" : undefined} icon={Play} onClick={ask}>
      Preview on {connection}
    </Button>
  );

  return (
    <>
      <div className="results-tools">
        {loading && <LoaderCircle className="spin" role="img" aria-label="Loading" />}
        {stale && !loading && <span className="truncate">Out of date</span>}
        {data && !loading && !cancelled && !stale && (
          <span className="truncate" role="status" aria-label="Preview size">
            {data.more && "First "}
            {counted(data.rows.length, "row")} · {counted(data.columns.length, "column")}
          </span>
        )}
        {loading && (
          <Button small onClick={() => setCancelledKey(key)}>
            Cancel
          </Button>
        )}
        <Select aria-label="Row limit" value={limit} options={LIMITS} onChange={setLimit} />
        {automatic && <IconButton small icon={RefreshCw} label="Refresh preview" onClick={ask} />}
        {!automatic && !waiting && !loading && askButton}
      </div>
      <div className="results-content" aria-busy={loading} data-stale={stale}>
        {waiting ? (
          <EmptyState icon={Table2} title="A preview runs a query on the server" action={askButton}>
            It starts only when you ask, and changes no table.
          </EmptyState>
        ) : cancelled ? (
          <EmptyState icon={CircleSlash} title="The preview was cancelled" />
        ) : error ? (
          <div className="results-problems">
            <ProblemList located problems={error.problems} />
          </div>
        ) : !data ? (
          <div className="empty faint">Reading rows…</div>
        ) : data.columns.length === 0 ? (
          <EmptyState icon={Table2} title="This step gives no rows" />
        ) : (
          <DataGrid data={data} label={`Rows of ${step}`} />
        )}
      </div>
    </>
  );
}
