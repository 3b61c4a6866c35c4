import type { RunSummary } from "../api/generated";

type Props = { run: RunSummary; variables: Record<string, string> };

/** What a run was made of, and who started it. */
export function RunFacts({ run, variables }: Props) {
  const facts = {
    "Started by": run.started_by === "schedule" ? "the schedule" : run.started_by,
    Revision: run.revision,
    Environment: run.environment,
    Instance: run.instance,
    Connection: run.connection,
    Steps: run.is_partial && "only some",
  };
  const values = Object.entries(variables);
  return (
    <div className="run-facts copyable" role="group" aria-label="About the run">
      <dl>
        {Object.entries(facts).map(
          ([term, value]) =>
            value && (
              <div key={term}>
                <dt>{term}</dt> <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      {values.length > 0 && (
        <dl className="mono">
          {values.map(([name, value]) => (
            <div key={name}>
              <dt>${name}</dt>{" "}
              <dd className={value ? "truncate" : "faint"} title={value}>
                {value || "empty or secret"}
              </dd>
            </div>
          ))}
        </dl>
      )}
    </div>
  );
}
