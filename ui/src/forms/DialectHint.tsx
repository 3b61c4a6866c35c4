import { useDialectLabel } from "../document/dialects";

/** Reminds whoever types an expression that the job is not in Tutti's own SQL. */
export function DialectHint() {
  const label = useDialectLabel();
  if (!label) return null;
  return (
    <span className="field-dialect" title={`The job's expressions and queries are read as ${label}'s SQL.`}>
      {label} SQL
    </span>
  );
}
