import { Check, Code, Copy } from "lucide-react";
import { useState } from "react";
import { call } from "../api/call";
import { useQuery } from "../api/useQuery";
import { fingerprint } from "../document/graph";
import { currentJob, useDocument } from "../document/store";
import { Button } from "../kit/Button";
import { EmptyState } from "../kit/EmptyState";
import { ProblemList } from "../kit/ProblemList";
import { notifyFailure } from "../kit/Toasts";
import { SqlView } from "../sql/SqlView";

export function SqlTab({ step }: { step: string }) {
  const logic = useDocument(({ job }) => job && fingerprint(job, step));
  const { data, error, loading } = useQuery(logic, () => call("step_sql", { job: currentJob(), step }), 200);
  const [copied, setCopied] = useState<string | null>(null);

  const copy = async (sql: string) => {
    try {
      await navigator.clipboard.writeText(sql);
      setCopied(sql);
    } catch (cause) {
      notifyFailure("The SQL could not be copied", cause);
    }
  };

  return (
    <>
      {data?.sql && (
        <div className="results-tools">
          <Button
            small
            icon={copied === data.sql ? Check : Copy}
            onClick={() => copy(data.sql)}
            onBlur={() => setCopied(null)}
          >
            {copied === data.sql ? "Copied" : "Copy"}
          </Button>
        </div>
      )}
      <div className="results-content" aria-busy={loading}>
        {error && (
          <div className="results-problems">
            <ProblemList located problems={error.problems} />
          </div>
        )}
        {data?.sql && <SqlView sql={data.sql} label={`SQL of ${step}`} />}
        {data?.sql === "" && <EmptyState icon={Code} title="This step sends no SQL" />}
      </div>
    </>
  );
}
