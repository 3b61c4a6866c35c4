import { ScrollText } from "lucide-react";
import { Fragment } from "react";
import { useMay } from "../api/access";
import { isDisconnected } from "../api/call";
import type { LogSlot } from "../api/generated";
import { mutate } from "../api/invalidation";
import { commandQuery } from "../api/queries";
import { useSession } from "../api/session";
import { useReply } from "../api/useReply";
import { Button } from "../kit/Button";
import { formatBytes, formatDateTime } from "../kit/format";
import { confirmAction, notifyFailure } from "../kit/notices";
import { ProblemList } from "../kit/ProblemList";
import { ProblemText } from "../kit/ProblemText";
import { JobCell } from "./cells";
import { Group } from "./Group";

const MINUTE = 60_000;

/** It asks each slot's server, so a reply is kept for a minute, also while the overview is closed. */
const slotsQuery = (scope: unknown) => ({
  ...commandQuery("list_slots", { job: null }, scope),
  staleTime: MINUTE,
  gcTime: MINUTE,
  refetchInterval: MINUTE,
});

async function drop({ name, job, connection }: LogSlot) {
  const description = `${connection} then stops keeping its log for this job, and the next run of ${job} copies the tables in full.`;
  if (!(await confirmAction({ title: `Drop the slot of ${job}?`, description, action: "Drop slot" }))) return;
  await mutate("drop_slot", { name }).catch((error: unknown) => notifyFailure("The slot could not be dropped", error));
}

const bytes = (count: number | null) => (count === null ? "–" : formatBytes(count));

/** The places that steps hold in their sources' logs of changes. */
export function Slots() {
  const { data = [], error } = useReply(slotsQuery(useSession((view) => view.scope)));
  const mayDrop = useMay("drop_slot");
  const head = (
    <thead>
      <tr>
        <th className="slot-job">Job</th>
        <th className="slot-name">Step</th>
        <th className="slot-name">Connection</th>
        <th className="slot-name">Last load</th>
        <th className="slot-size">Lag</th>
        <th className="slot-size">Retained</th>
        <td className="listing-actions" />
      </tr>
    </thead>
  );
  const row = (slot: LogSlot) => (
    <Fragment key={slot.name}>
      <tr title={slot.name} data-warned={slot.warning !== null}>
        <JobCell job={slot.job} icon={ScrollText} />
        <td className="truncate">{slot.step}</td>
        <td className="truncate">{slot.connection}</td>
        <td>{slot.loaded_at ? formatDateTime(slot.loaded_at) : "Never"}</td>
        <td className="slot-size">{bytes(slot.lag_bytes)}</td>
        <td className="slot-size">{bytes(slot.retained_bytes)}</td>
        <td className="listing-actions">
          {mayDrop && (
            <Button small aria-label={`Drop the slot of ${slot.step} in ${slot.job}`} onClick={() => drop(slot)}>
              Drop
            </Button>
          )}
        </td>
      </tr>
      {slot.warning !== null && (
        <tr>
          <td colSpan={7}>
            <div role="alert" className="slot-warning">
              <ProblemText severity="warning">{slot.warning}</ProblemText>
            </div>
          </td>
        </tr>
      )}
    </Fragment>
  );
  if (error) return isDisconnected(error) ? null : <ProblemList problems={error.problems} />;
  const warned = data.filter(({ warning }) => warning !== null);
  const items = [...new Set([...warned, ...data])];
  const tone = warned.length > 0 ? "warning" : "quiet";
  return <Group title="Change log slots" tone={tone} items={items} head={head} row={row} />;
}
