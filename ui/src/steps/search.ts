import type { StepInfo } from "../api/generated";
import { matches } from "../kit/format";

const commonFirst = (one: StepInfo, other: StepInfo) => (one.common ?? Infinity) - (other.common ?? Infinity) || 0;

/** Kinds of step, the best first: by name, then by a keyword. Only if there are none, by what they do. */
export function findSteps<Info extends StepInfo>(all: Info[], search: string): Info[] {
  const [steps, wanted] = [all.toSorted(commonFirst), search.trim().toLowerCase()];
  const rank = ({ label, type, aliases, keywords }: StepInfo) =>
    [
      label.toLowerCase() === wanted,
      label.toLowerCase().startsWith(wanted),
      matches(search, label),
      keywords.includes(wanted),
      matches(search, label, type, ...aliases),
      matches(search, label, ...keywords),
    ].indexOf(true);
  const found = steps.filter((info) => rank(info) >= 0).sort((one, other) => rank(one) - rank(other));
  return found.length > 0 ? found : steps.filter((info) => matches(search, info.label, info.summary, info.category));
}
