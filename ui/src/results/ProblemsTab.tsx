import { CircleCheck } from "lucide-react";
import { revealStep } from "../canvas/viewport";
import { useAnalysis } from "../document/analysis";
import { EmptyState } from "../kit/EmptyState";
import { placeOf, SeverityIcon } from "../kit/ProblemList";

const ORDER = { error: 0, warning: 1, note: 2 };

export function ProblemsTab() {
  const { known, problems } = useAnalysis();
  if (!known) return null;
  if (problems.length === 0) {
    return (
      <EmptyState icon={CircleCheck} title="No problems">
        The job is checked as you edit it.
      </EmptyState>
    );
  }
  return (
    <ul className="results-content problem-rows" aria-label="Problems">
      {problems
        .toSorted((a, b) => ORDER[a.severity] - ORDER[b.severity])
        .map((problem, index) => (
          <li key={index}>
            <button type="button" onClick={() => revealStep(problem.step)}>
              <SeverityIcon severity={problem.severity} />
              <span className="grow">
                <span>{problem.cause}</span>
                {problem.cure && <span className="faint">{problem.cure}</span>}
              </span>
              <span className="problem-place mono truncate">{placeOf(problem) || "job"}</span>
            </button>
          </li>
        ))}
    </ul>
  );
}
