import { useAnalysis } from "../document/analysis";
import { Section } from "./Section";

export function OutputColumnList({ id }: { id: string }) {
  const analysis = useAnalysis((state) => state.steps.get(id));
  const columns = analysis?.columns ?? [];
  return (
    <Section title="Output" note={columns.length > 0 ? String(columns.length) : ""} startOpen>
      {columns.length === 0 ? (
        <p className="field-help">The columns that leave this step show here once they are known.</p>
      ) : (
        <ul className="column-list copyable">
          {columns.map(({ name, type }, index) => (
            <li key={index}>
              <span className="mono grow truncate" title={name}>
                {name}
              </span>
              <span className="column-type">{type ?? "unknown"}</span>
            </li>
          ))}
          {analysis?.open && <li className="field-help">There may be more when the job runs.</li>}
        </ul>
      )}
    </Section>
  );
}
