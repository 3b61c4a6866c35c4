import type { Finding, Severity, Verification } from "../api/generated";
import { SeverityIcon } from "../kit/ProblemList";
import { differencesOf, failuresOf } from "./report";

/** The checks that have not passed. */
export function VerifyReport({ report }: { report: Verification }) {
  if (report.findings.length === 0) return null;
  return (
    <div className="dialog-body verify-report" role="region" aria-label="Findings" tabIndex={0}>
      <Findings
        title="Failures"
        help="Please report these failures. They contain only test rows, and none of your data."
        severity="error"
        findings={failuresOf(report)}
      />
      <Findings
        title="Known differences"
        help="The manual lists these differences. They do not count as failures."
        severity="note"
        findings={differencesOf(report)}
      />
    </div>
  );
}

type Props = { title: string; help: string; severity: Severity; findings: Finding[] };

function Findings({ title, help, severity, findings }: Props) {
  if (findings.length === 0) return null;
  return (
    <div className="stack">
      <div>
        <h3>{title}</h3>
        <p className="field-help">{help}</p>
      </div>
      <ul className="stack" aria-label={title}>
        {findings.map(({ check, detail }, index) => (
          <li key={index} className="problem copyable" data-tone={severity}>
            <SeverityIcon severity={severity} />
            <div className="grow">
              <p>{check}</p>
              <p className="problem-cure">{detail}</p>
            </div>
          </li>
        ))}
      </ul>
    </div>
  );
}
