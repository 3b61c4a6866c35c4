import { CalendarClock } from "lucide-react";
import { engineName, isOnEngine, useMay } from "../api/access";
import { call, isDisconnected } from "../api/call";
import type { RunSummary, Upcoming } from "../api/generated";
import { useEnvironments } from "../api/project";
import { cached } from "../api/queryClient";
import { overviewQuery } from "../api/runs";
import { useSession } from "../api/session";
import { useReply } from "../api/useReply";
import { Button } from "../kit/Button";
import { formatDateTime, formatEstimate } from "../kit/format";
import { notifyFailure } from "../kit/notices";
import { ProblemList } from "../kit/ProblemList";
import { REDACTED, RedactionNote } from "../kit/RedactionNote";
import { BlockedJobs } from "./BlockedJobs";
import { JobCell, RunCells } from "./cells";
import { FailedRow } from "./FailedRow";
import { Group } from "./Group";
import { RecentRuns } from "./RecentRuns";
import { Slots } from "./Slots";
import { UndeliveredAlerts } from "./UndeliveredAlerts";
import "./overview.css";

const between = (from: number, to: number) => formatEstimate((to - from) / 1000);

const stop = ({ id }: RunSummary) =>
  call("stop_run", { run: id }).catch((error: unknown) => notifyFailure("The run could not be stopped", error));

export function OverviewPage() {
  const { data, error } = useReply(overviewQuery);
  // The last one stays while there is no answer.
  const overview = data ?? cached(overviewQuery);
  const engine = useSession((view) => (isOnEngine(view) ? engineName(view) : null));
  const environment = useEnvironments().current ?? "";
  const mayRun = useMay("start_run");
  const { running = [], waiting = [], failed = [], upcoming = [], now = 0 } = overview ?? {};

  const runningRow = (run: RunSummary) => (
    <tr key={run.id}>
      <RunCells run={run} note={waiting.includes(run.id) ? "Queued" : undefined} />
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
      <td title={at}>{formatDateTime(at)}</td>
      <td className="faint" colSpan={2}>
        {queued ? "Queued" : `in ${between(now, Date.parse(at))}`}
      </td>
    </tr>
  );

  return (
    <section className="overview" aria-label="Overview" tabIndex={0}>
      <h2>Runs on {engine ?? "this machine"}</h2>
      {error && !isDisconnected(error) && <ProblemList problems={error.problems} />}
      {overview && (
        <>
          <Group title="Running" tone="running" items={running} row={runningRow} empty="Nothing is running." />
          <Group title="Failed" tone="failed" items={failed} row={failedRow} empty="No job's last run has failed." />
          <BlockedJobs hindered={overview.hindered} />
          <UndeliveredAlerts alerts={overview.undelivered} />
          <Slots />
          <RecentRuns recent={overview.recent} now={now} />
          {overview.recent.some(({ run }) => run.cause?.cause.includes(REDACTED)) && <RedactionNote />}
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
