import { X } from "lucide-react";
import { setBranch } from "../document/actions";
import { type Branch, BRANCHES, branchesOf, branchOf, listedBy } from "../document/branches";
import { isWithin } from "../document/schema";
import { useDocument } from "../document/store";
import { IconButton } from "../kit/Button";
import { Select } from "../kit/Select";
import { useProblemsWithin, useStep } from "./context";
import { Labelled } from "./Labelled";

/** The lists of all paths as one: a line for each step that follows, and for each name that has lost its arrow. */
export function BranchesField({ keys }: { keys: string[] }) {
  const step = useStep();
  const steps = useDocument((state) => state.job?.steps) ?? [];
  const problems = useProblemsWithin("").filter((problem) => keys.some((key) => isWithin(problem, key)));
  const followers = steps.filter(({ after }) => after.includes(step.id)).map(({ id }) => id);
  const options = branchesOf(step).map((value) => ({ value, label: BRANCHES[value].label }));
  const help = "Choose a path for each arrow that leaves this step. Steps on the path that is not taken are skipped.";
  return (
    <Labelled label="Paths" path={keys.join(" ")} help={help} problems={problems}>
      {[...new Set([...followers, ...listedBy(step)])].map((target) => (
        <div key={target} className="per-input">
          <span className="mono truncate" title={target}>
            {target}
          </span>
          <Select
            aria-label={`Path of ${target}`}
            value={branchOf(step, target) ?? ""}
            options={options}
            onChange={(branch) => setBranch({ source: step.id, target }, branch as Branch)}
          />
          {!followers.includes(target) && (
            <IconButton
              small
              icon={X}
              label={`Remove ${target}`}
              onClick={() => setBranch({ source: step.id, target }, undefined)}
            />
          )}
        </div>
      ))}
    </Labelled>
  );
}
