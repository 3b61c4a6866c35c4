import { CalendarClock } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { call, isCutOff } from "../api/call";
import type { RunSummary, Upcoming } from "../api/generated";
import { useQuery } from "../api/useQuery";
import { engineName, isOnEngine, useMay, useView } from "../api/view";
import { useEnvironments } from "../environments/store";
import { openJob } from "../jobs/store";
import { Button } from "../kit/Button";
import { formatEstimate, formatMoment } from "../kit/format";
import { ProblemList } from "../kit/ProblemList";
import { notifyFailure } from "../kit/Toasts";
import { STATUS_LABELS } from "../runs/progress";
import { StatusIcon } from "../runs/StatusIcon";
import { refreshRuns, resumeRun } from "../runs/store";
import { openRun } from "../runs/subJobs";
import { WarningCount } from "../runs/Warnings";
import "./overview.css";

const PAUSE_MS = 1000;
const PAGE = 20;

/** Asks again a moment after each answer, and keeps the last one while there is none. */
function useLiveOverview() {
  const [round, setRound] = useState(0);
  const { data, error, loading } = useQuery(String(round), async () => ({
    ...(await call("overview", {})),
    now: Date.now(),
  }));
  const [known, setKnown] = useState(data);
  if (data && data !== known) setKnown(data);
  useEffect(() => {
    if (loading) return;
    const timer = setTimeout(() => setRound(round + 1), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [loading, round]);
  return { overview: known, error };
}

const between = (from: number, to: number) => formatEstimate((to - from) / 1000);

const stop = ({ id }: RunSummary) =>
  call("stop_run", { run: id }).catch((error: unknown) => notifyFailure("The run could not be stopped", error));

export function OverviewPage() {
  const { overview, error } = useLiveOverview();
  const engine = useView((view) => (isOnEngine(view) ? engineName(view) : null));
  const environment = useEnvironments(({ current }) => current ?? "");
  const mayRun = useMay("start_run");
  const { running = [], waiting = [], failed = [], upcoming = [], now = 0 } = overview ?? {};

  const runningRow = (run: RunSummary) => (
    <RunRow key={run.id} run={run} note={waiting.includes(run.id) ? "Waits for a place" : undefined}>
      <td className="faint">for {between(Date.parse(run.started_at), now)}</td>
      <td className="listing-actions">
        {mayRun && (
          <Button small aria-label={`Stop ${run.job}`} onClick={() => stop(run)}>
            Stop
          </Button>
        )}
      </td>
    </RunRow>
  );
  const failedRow = (run: RunSummary) => (
    <RunRow key={run.id} run={run}>
      <td className="faint">{formatMoment(run.ended_at ?? run.started_at)}</td>
      <td className="listing-actions">
        {mayRun && run.environment === environment && !running.some(({ job }) => job === run.job) && (
          <Button small aria-label={`Resume ${run.job}`} onClick={() => openAndResume(run)}>
            Resume
          </Button>
        )}
      </td>
    </RunRow>
  );
  const upcomingRow = ({ job, at, queued }: Upcoming) => (
    <tr key={job}>
      <th scope="row">
        <button type="button" className="row overview-job" onClick={() => openJob(job)}>
          <CalendarClock className="faint" />
          <span className="truncate">{job}</span>
        </button>
      </th>
      <td title={at}>{formatMoment(at)}</td>
      <td className="faint" colSpan={2}>
        {queued ? "Waits for a place" : `in ${between(now, Date.parse(at))}`}
      </td>
    </tr>
  );

  return (
    <section className="overview" aria-label="Overview" tabIndex={0}>
      <h2>Runs on {engine ?? "this machine"}</h2>
      {error && !isCutOff(error) && <ProblemList problems={error.problems} />}
      {overview && (
        <>
          <Group title="Running" tone="running" items={running} row={runningRow} empty="Nothing is running." />
          <Group title="Failed" tone="failed" items={failed} row={failedRow} empty="No job's last run has failed." />
          <Group
            title="Upcoming"
            tone="control"
            items={upcoming}
            row={upcomingRow}
            empty={engine ? "No job has a schedule." : "Schedules fire only on an engine."}
          />
        </>
      )}
    </section>
  );
}

async function openAndResume(run: RunSummary) {
  if (!(await openRun(run))) return;
  await refreshRuns();
  await resumeRun();
}

type GroupProps<T> = { title: string; tone: string; items: T[]; row: (item: T) => ReactNode; empty: string };

function Group<T>({ title, tone, items, row, empty }: GroupProps<T>) {
  const [count, setCount] = useState(PAGE);
  return (
    <section className="overview-group" aria-label={title}>
      <h3 className="row">
        {title}
        <span className="count" data-tone={items.length > 0 ? tone : "quiet"}>
          {items.length}
        </span>
      </h3>
      {items.length === 0 ? (
        <p className="faint">{empty}</p>
      ) : (
        <table className="listing">
          <tbody>{items.slice(0, count).map(row)}</tbody>
        </table>
      )}
      {items.length > count && (
        <Button small variant="quiet" onClick={() => setCount(count * 5)}>
          Show more
        </Button>
      )}
    </section>
  );
}

function RunRow({ run, note, children }: { run: RunSummary; note?: string; children: ReactNode }) {
  return (
    <tr>
      <th scope="row">
        <button type="button" className="row overview-job" onClick={() => openRun(run)}>
          <StatusIcon status={run.status} />
          <span className="truncate">{run.job}</span>
          <span className="faint">#{run.id}</span>
          <WarningCount run={run} />
        </button>
      </th>
      <td>{[note ?? STATUS_LABELS[run.status], run.environment].filter(Boolean).join(" in ")}</td>
      {children}
    </tr>
  );
}
