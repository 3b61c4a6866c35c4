import { Wrench } from "lucide-react";
import { useMay } from "../api/access";
import type { Problem, Suggestion } from "../api/generated";

import { findStep } from "../document/graph";
import { valueAt, withSetting } from "../document/paths";
import { edit, useDocument } from "../document/store";
import { suggestionLabel } from "../document/wording";
import { Button } from "../kit/Button";
import { isEqual } from "../kit/equality";

/** A button for each setting that would settle one of these problems. */
export function Suggestions({ problems }: { problems: Problem[] }) {
  const job = useDocument((state) => (problems.some(({ suggestions }) => suggestions) ? state.job : null));
  const mayEdit = useMay("save_job");
  const offers = new Map<string, Suggestion & { id: string; label: string }>();
  for (const { step: id, suggestions = [] } of problems) {
    const step = job && id !== null ? findStep(job, id) : undefined;

    for (const { setting, value } of suggestions) {
      const label = step && suggestionLabel(step.id, { setting, value });
      // A run's problem outlives the edit that settles it.
      if (!label || isEqual(valueAt(step.settings, setting), value)) continue;
      offers.set(`${step.id} ${label}`, { id: step.id, label, setting, value });
    }
  }
  if (!mayEdit || offers.size === 0) return null;
  return (
    <div className="chips fixes">
      {[...offers].map(([key, { id, label, setting, value }]) => (
        <Button
          key={key}
          small
          icon={Wrench}
          title={label}
          onClick={() => edit((job) => withSetting(job, id, setting, value))}
        >
          <span className="truncate">{label}</span>
        </Button>
      ))}
    </div>
  );
}
