// The lists from which a step is added, connected, disconnected or grouped.
import type { Job, Step, StepInfo } from "../api/generated";
import { stepInfo } from "../api/registry";
import { canCarryRows, connect, isFull, remove } from "../document/actions";
import { fitsOn, type Link, type Placement } from "../document/adding";
import { joinGroup } from "../document/annotations";
import { arrowsAt, findStep, upstream } from "../document/graph";
import { currentJob } from "../document/store";
import { counted, matches } from "../kit/format";
import { useOffers } from "../steps/offers";
import { usePlatformRequirement } from "../steps/platforms";
import { findSteps } from "../steps/search";
import { StepIcon } from "../steps/StepIcon";
import { type Anchored, type Option, Picker } from "./Picker";
import { placeStep } from "./placing";
import { announce } from "./store";

const narrowing = (options: Option[]) => (search: string) =>
  options.filter(({ label, detail = "" }) => matches(search, label, detail));

export function stepOption(step: Step) {
  const label = step.label ? `${step.label} (${step.id})` : step.id;
  return { label, icon: <StepIcon small info={stepInfo(step.type)} /> };
}

/** Whether the arrow that a link makes to a new step of this kind would carry rows. */
function carries(job: Job, link: Link | undefined, info: StepInfo): boolean {
  if (!link || "on" in link) return true;
  const other = findStep(job, "after" in link ? link.after : link.before);
  if (!other) return false;
  if ("after" in link) return canCarryRows(other, info);
  return canCarryRows({ id: "", type: info.type }, other) && !isFull(other);
}

export function StepPicker({ placement, ...picker }: Anchored & { placement: Placement }) {
  const { link } = placement;
  const all = useOffers();
  const needOf = usePlatformRequirement();
  const fitting = all.filter(({ type }) => !link || !("on" in link) || fitsOn(link.on, type));
  const label = !link
    ? "Add a step"
    : "on" in link
      ? "Insert a step"
      : `Add a step ${Object.entries(link).flat().join(" ")}`;
  const find = (search: string) =>
    findSteps(fitting, search)
      .map((info) => ({ info, rows: carries(currentJob(), link, info), need: needOf(info) }))
      .sort((one, other) => Number(!!one.need) - Number(!!other.need) || Number(other.rows) - Number(one.rows))
      .map(({ info, rows, need }) => ({
        label: info.label,
        detail: need ?? (rows ? info.category : "Order only"),
        help: info.summary,
        icon: <StepIcon small info={info} />,
        pick: () => void placeStep(info.make, placement),
      }));
  return <Picker {...picker} label={label} empty="No step that fits here matches." find={find} />;
}

/** Offers every step that an arrow could go to without making a loop. */
export function ConnectPicker({ step, ...picker }: Anchored & { step: string }) {
  const job = currentJob();
  const source = findStep(job, step);
  const earlier = new Set(upstream(job, step));
  const options = job.steps
    .filter((target) => !earlier.has(target) && !target.from.includes(step) && !target.after.includes(step))
    .map((target) => ({ target, rows: !!source && canCarryRows(source, target) && !isFull(target) }))
    .sort((one, other) => Number(other.rows) - Number(one.rows))
    .map(({ target, rows }) => ({
      ...stepOption(target),
      detail: rows ? "Takes its rows" : "Order only",
      pick() {
        connect(step, target.id, !rows);
        announce(`Connected ${step} to ${target.id}`);
      },
    }));
  return <Picker {...picker} label={`Connect ${step} to`} empty="No step to connect to." find={narrowing(options)} />;
}

export function DisconnectPicker({ step, ...picker }: Anchored & { step: string }) {
  const job = currentJob();
  const options = arrowsAt(job, step).map((arrow) => {
    const enters = arrow.target === step;
    return {
      ...stepOption(findStep(job, enters ? arrow.source : arrow.target)!),
      detail: enters ? "Comes before" : "Comes after",
      pick() {
        void remove([], [arrow]);
        announce(`Deleted the arrow from ${arrow.source} to ${arrow.target}`);
      },
    };
  });
  return <Picker {...picker} label={`Disconnect ${step} from`} empty="No arrow matches." find={narrowing(options)} />;
}

export function GroupPicker({ steps, ...picker }: Anchored & { steps: string[] }) {
  const options = (currentJob().groups ?? []).map((group, index) => ({
    label: group.label || "Group",
    detail: counted(group.steps.length, "step"),
    pick: () => joinGroup(index, steps),
  }));
  return <Picker {...picker} label="Move to a group" empty="No group matches." find={narrowing(options)} />;
}
