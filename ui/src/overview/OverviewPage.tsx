import { CalendarClock } from "lucide-react";
import { useEffect, useState } from "react";
import { call, isCutOff } from "../api/call";
import type { RunSummary, Upcoming } from "../api/generated";
import { useQuery } from "../api/useQuery";
import { engineName, isOnEngine, useMay, useView } from "../api/view";
import { useEnvironments } from "../environments/store";
import { Button } from "../kit/Button";
import { formatEstimate, formatMoment } from "../kit/format";
import { ProblemList } from "../kit/ProblemList";
import { notifyFailure } from "../kit/Toasts";
import { WITHHELD, WithheldNote } from "../kit/WithheldNote";
import { JobCell, RunCells } from "./cells";
import { FailedRow } from "./FailedRow";
import { Group } from "./Group";
import { Hindrances } from "./Hindrances";
import { RecentRuns } from "./RecentRuns";
import { UndeliveredAlerts } from "./UndeliveredAlerts";
import "./overview.css";

const PAUSE_MS = 1000;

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
    <tr key={run.id}>
      <RunCells run={run} note={waiting.includes(run.id) ? "Waits for a place" : undefined} />
      <td className="faint">for {between(Date.parse(run.started_at), now)}</td>
      <td className="listing-actions">
        {mayRun && (
          <Button small aria-label={`Stop ${run.job}`} onClick={() => stop(run)}>
            Stop
          </Button>
        )}
      </td>
    </tr>
  );
  const failedRow = (run: RunSummary) => {
    const isRunning = running.some(({ job, instance }) => job === run.job && instance === run.instance);
    return <FailedRow key={run.id} run={run} isFree={run.environment === environment && !isRunning} />;
  };
  const upcomingRow = ({ job, at, queued }: Upcoming) => (
    <tr key={job}>
      <JobCell job={job} icon={CalendarClock} />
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
          <Hindrances hindered={overview.hindered} />
          <UndeliveredAlerts alerts={overview.undelivered} />
          <RecentRuns recent={overview.recent} now={now} />
          {overview.recent.some(({ run }) => run.cause?.cause.includes(WITHHELD)) && <WithheldNote />}
          <Group
            title="Upcoming"
            tone="control"
            items={upcoming}
            row={upcomingRow}
            empty={engine ? "No job is due to run." : "Schedules fire only on an engine."}
          />
        </>
      )}
    </section>
  );
}
