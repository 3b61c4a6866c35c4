import { CircleSlash, LoaderCircle, RefreshCw, Table2 } from "lucide-react";
import { useState } from "react";
import { call } from "../api/call";
import type { Rows } from "../api/generated";
import { useQuery } from "../api/useQuery";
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
  }
}

export function PreviewTab({ step }: { step: string }) {
  const logic = useDocument(({ job }) => job && fingerprint(job, step));
  const runsEnded = useRuns((state) => state.ended);
  const [limit, setLimit] = useState("100");
  const [refreshes, setRefreshes] = useState(0);
  const [cancelledKey, setCancelledKey] = useState<string | null>(null);

  const key = [logic, limit, refreshes, runsEnded].join(" ");
  const cancelled = key === cancelledKey;
  const { data, error, loading } = useQuery(
    cancelled ? null : key,
    (signal) => preview(step, Number(limit), signal),
    TYPING_PAUSE_MS,
  );

  return (
    <>
      <div className="results-tools">
        {loading && <LoaderCircle className="spin" role="img" aria-label="Loading" />}
        {data && !loading && !cancelled && (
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
        <IconButton small icon={RefreshCw} label="Refresh preview" onClick={() => setRefreshes(refreshes + 1)} />
      </div>
      <div className="results-content" aria-busy={loading}>
        {cancelled ? (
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
