import { CalendarClock } from "lucide-react";
import { commandQuery } from "../../api/queries";
import { useReply } from "../../api/useReply";
import type { Entry } from "./shortForms";

const TYPING_PAUSE_MS = 150;

const clock = new Intl.DateTimeFormat("en", {
  weekday: "short",
  year: "numeric",
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
  timeZone: "UTC",
});

/** As the clocks of the schedule's own zone show it. */
function formatZoned(at: string): string {
  const seconds = at.slice(16, 19);
  return clock.format(new Date(`${at.slice(0, 19)}Z`)) + (seconds === ":00" ? "" : seconds);
}

/** A schedule that cannot be read shows nothing here: the job's problems tell why. */
export function NextTimes({ schedule }: { schedule: Entry }) {
  const { data } = useReply(commandQuery("describe_schedule", { schedule }), TYPING_PAUSE_MS);
  if (!data) return null;
  return (
    <div className="next-times copyable" role="status" aria-label="Next times">
      <CalendarClock />
      <div className="grow">
        <p>{data.description}</p>
        {schedule.paused === true ? (
          <p className="faint">The schedule is paused, so it starts no runs.</p>
        ) : (
          <ol>
            {data.next.map((at) => (
              <li key={at} title={at}>
                {formatZoned(at)}
              </li>
            ))}
          </ol>
        )}
      </div>
    </div>
  );
}
