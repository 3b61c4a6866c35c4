import { CircleSlash, LoaderCircle, Play, RefreshCw, Table2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useMay } from "../api/access";
import { call, cancellable } from "../api/call";
import { type Connections, isFile, isStore, isWebApi, kindOf, useConnections } from "../api/connections";
import type { Job, WrittenTable } from "../api/generated";
import { stepInfo } from "../api/registry";
import { useSession } from "../api/session";
import { useLoad } from "../api/useReply";
import { useAnalysis } from "../document/analysis";
import { findStep, fingerprint, upstream } from "../document/graph";
import { previewStep } from "../document/samples";
import { keysWithWidget, textOf } from "../document/schema";
import { useDocument } from "../document/store";
import { Suggestions } from "../forms/Suggestions";
import { DataGrid } from "../grid/DataGrid";
import { PreviewSize, RowLimit } from "../grid/previewTools";
import { useActions } from "../kit/actions";
import { Button, IconButton } from "../kit/Button";
import { EmptyState } from "../kit/EmptyState";
import { ProblemList } from "../kit/ProblemList";
import { Select } from "../kit/Select";
import { useAfterPaint } from "../kit/useAfterPaint";
import { useDialog } from "../shell/dialogs";
import { traceColumn } from "../steps/lineage";
import { Detection } from "./Detection";
import "./results.css";

const TYPING_PAUSE_MS = 500;

/** For a step that writes a table. */
const VIEWS = [
  { value: "next", label: "After the next run" },
  { value: "stored", label: "Stored now" },
];

function previewStored({ connection, table }: WrittenTable, limit: number, signal: AbortSignal) {
  return cancellable(signal, (token) => call("preview_table", { connection, table, limit, token }));
}

const CONNECTION_WIDGETS = ["connection", "any_connection", "web_connection", "store", "host"];

/** The connections that a step's rows depend on. */
function connectionsFor(job: Job, id: string): string[] {
  const named = upstream(job, id).flatMap(({ type, settings }) => {
    const info = stepInfo(type);
    // A preview runs no script or sensor, so their hosts and stores are not reached.
    const widgets = info?.output ? CONNECTION_WIDGETS : ["connection"];
    return widgets.flatMap((widget) => keysWithWidget(info?.schema, widget)).map((key) => textOf(settings[key]));
  });
  return [job.connection, ...named.filter(Boolean)];
}

type Props = {
  step: string;
  /** Shown beside the row limit while there are rows. */
  tools: ReactNode;
};

export function PreviewTab({ step, tools }: Props) {
  const known = useConnections();
  // A query on a server may cost money, so there only a click starts one.
  const server = useDocument(({ job }) =>
    job ? connectionsFor(job, step).find((name) => !isFile(kindOf(known, name))) : undefined,
  );
  const info = useDocument(({ job }) => stepInfo((job && findStep(job, step)?.type) ?? ""));
  const mayPreview = useMay("preview");
  if (!mayPreview) return <EmptyState icon={Table2} title="Previews need the designer role" />;
  if (info && !info.output && info.inputs.max === 0) {
    return (
      <EmptyState icon={Table2} title="This step has no output rows">
        To see a table's rows, find it under Connections.
      </EmptyState>
    );
  }
  return <Preview key={server} step={step} server={server} tools={tools} />;
}

function costOf(known: Connections, server: string): string {
  if (isStore(known, server)) return "looks at files on";
  const kind = kindOf(known, server);
  return kind && isWebApi(kind) ? "sends requests to" : "runs a query on";
}

function Preview({ step, server, tools }: Props & { server: string | undefined }) {
  const automatic = server === undefined;
  const cost = costOf(useConnections(), server ?? "");
  const typed = useDocument(({ job }) => job && fingerprint(job, step));
  // A preview that starts by itself can wait until the form is painted.
  const deferred = useAfterPaint(typed);
  const latest = automatic ? deferred : typed;
  // The builder hides these rows, so they wait until it is closed.
  const isBuilding = useDialog("expressionBuilder") !== undefined;
  const [logic, setLogic] = useState(latest);
  if (logic !== latest && !isBuilding) setLogic(latest);
  const dataVersion = useSession((state) => state.dataVersion);
  const [limit, setLimit] = useState("100");
  const [asked, setAsked] = useState({ times: 0, subject: "" });
  const [cancelledKey, setCancelledKey] = useState<string | null>(null);

  const target = useAnalysis(({ steps }) => steps.get(step)?.target);
  const [view, setView] = useState("next");
  const stored = target?.is_output && view === "stored" ? target : undefined;

  const subject = [logic, limit, dataVersion].join(" ");
  const key = `${asked.times} ${!!stored} ${automatic ? subject : ""}`;
  const waiting = !automatic && asked.times === 0;
  const stale = !automatic && !waiting && asked.subject !== subject;
  const cancelled = key === cancelledKey;
  const { data, error, loading } = useLoad(
    waiting || cancelled ? null : key,
    (signal) => (stored ? previewStored(stored, Number(limit), signal) : previewStep(step, Number(limit), signal)),
    automatic ? TYPING_PAUSE_MS : 0,
  );

  const ask = () => setAsked({ times: asked.times + 1, subject });
  const cancel = () => setCancelledKey(key);
  useActions([
    { id: "preview", label: "Preview the step", group: "Run", shortcut: "F7", inFields: true, run: ask },
    { id: "cancel-preview", label: "Stop the preview", group: "Run", isEnabled: () => loading, run: cancel },
  ]);
  const askButton = (
    <Button small={!waiting} variant={waiting || stale ? "primary" : undefined} icon={Play} onClick={ask}>
      <span className="truncate">Preview on {server}</span>
    </Button>
  );

  return (
    <div className="step-preview">
      <div className="results-tools">
        {target?.is_output && <Select aria-label="Rows shown" value={view} options={VIEWS} onChange={setView} />}
        {loading && <LoaderCircle className="spin" role="img" aria-label="Loading" />}
        {stale && !loading && <span className="truncate">Out of date</span>}
        {data && !loading && !cancelled && !stale && <PreviewSize data={data} />}
        {loading && (
          <Button small onClick={cancel}>
            Stop
          </Button>
        )}
        <RowLimit value={limit} onChange={setLimit} />
        {data && data.columns.length > 0 && !cancelled && tools}
        {automatic && <IconButton small icon={RefreshCw} label="Refresh preview" onClick={ask} />}
        {!automatic && !waiting && !loading && askButton}
      </div>
      <Detection id={step} failed={error !== undefined} />
      <div className="results-content" aria-busy={loading} data-stale={stale}>
        {waiting ? (
          <EmptyState icon={Table2} title={`A preview ${cost} the server`} action={askButton}>
            It starts only when you ask, and changes nothing.
          </EmptyState>
        ) : cancelled ? (
          <EmptyState icon={CircleSlash} title="The preview was stopped" />
        ) : error ? (
          <div className="results-problems stack">
            <ProblemList located problems={error.problems} />
            <Suggestions problems={error.problems} />
          </div>
        ) : !data ? (
          <div className="empty faint">Reading rows…</div>
        ) : data.columns.length === 0 ? (
          <EmptyState icon={Table2} title="This step has no output rows" />
        ) : (
          <DataGrid
            data={data}
            label={`Rows of ${step}`}
            empty={stored ? "The table has no rows." : "No rows leave this step."}
            onTrace={(column) => traceColumn(step, column)}
          />
        )}
      </div>
    </div>
  );
}
