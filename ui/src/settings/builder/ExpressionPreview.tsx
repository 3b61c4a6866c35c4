import { Download, LoaderCircle } from "lucide-react";
import { jobQuery } from "../../api/queries";
import { useReply } from "../../api/useReply";
import { upTo } from "../../document/graph";
import { previewStep, SAMPLE_ROWS, sampleOf, useSamples } from "../../document/samples";
import { currentJob } from "../../document/store";
import { Mark } from "../../forms/ColumnMark";
import { useStep } from "../../forms/context";
import { CellValue } from "../../grid/CellValue";
import { Button } from "../../kit/Button";
import { counted } from "../../kit/format";
import { ProblemList } from "../../kit/ProblemList";
import { useRequest } from "../../kit/useRequest";

const TYPING_PAUSE_MS = 120;

/** An expression's type, and its values on the rows that the inputs last previewed. Typing never reaches a platform. */
export function ExpressionPreview({ text, hasError }: { text: string; hasError: boolean }) {
  const { id, from } = useStep();
  const { samples: kept, version } = useSamples();
  const known = from.flatMap((input) => {
    const rows = sampleOf(kept, currentJob(), input);
    return rows ? [[input, rows] as const] : [];
  });
  const missing = from.filter((input) => !known.some(([other]) => other === input));
  const fetching = useRequest(async (signal) => {
    for (const input of missing.length > 0 ? missing : from)
      if (!signal.aborted) await previewStep(input, SAMPLE_ROWS, signal);
    return null;
  });

  const isBlank = text.trim() === "";
  const samples = Object.fromEntries(missing.length > 0 ? [] : known);
  const query = jobQuery("try_expression", [id, text, version], () => ({
    job: upTo(currentJob(), id),
    step: id,
    text,
    samples,
  }));
  const { data, error, loading } = useReply(isBlank ? null : query, TYPING_PAUSE_MS);
  const sampled = known.reduce((total, [, { rows }]) => total + rows.length, 0);
  const result = isBlank || hasError ? undefined : data;
  const failures = (error ?? result)?.problems.filter(({ severity }) => severity === "error") ?? [];
  // The step accepts what does not bind on its own, such as a sort order.
  const needsStep = failures.some(({ span }) => span !== null);

  const note = () => {
    if (from.length === 0) return "Connect an input to see sample results.";
    if (missing.length > 0) return `Fetch some rows of ${missing.join(" and ")} once, and results show as you type.`;
    if (isBlank) return "Results show here as you type.";
    if (hasError) return "Results show once the expression has no errors.";
    if (needsStep) return "This expression cannot be computed outside its step. Preview the step to see its values.";
    if (failures.length > 0) return "";
    if (result && !result.is_local)
      return "This expression uses a platform's own function. Preview the step to see its values.";
    return result ? "The sample rows give no result." : "";
  };

  return (
    <section className="builder-preview" aria-label="Sample results" aria-busy={loading}>
      <div className="sheet-heading">
        <h3>Sample results</h3>
        <span className="row grow" role="status" aria-label="Inferred type">
          {result && failures.length === 0 && (
            <>
              <span className="tag" data-tone="silver">
                {result.type ?? "unknown type"}
              </span>
              <Mark mark={result.mark} />
            </>
          )}
        </span>
        {missing.length === 0 && <span className="faint truncate">on {counted(sampled, "previewed row")}</span>}
        {fetching.loading ? (
          <Button small onClick={fetching.cancel}>
            <LoaderCircle className="spin" />
            Stop
          </Button>
        ) : (
          <Button small icon={Download} disabled={from.length === 0} onClick={fetching.start}>
            {missing.length > 0 ? "Fetch sample rows" : "Fetch again"}
          </Button>
        )}
      </div>
      <ProblemList located problems={fetching.problems} />
      {!needsStep && !hasError && !isBlank && !loading && <ProblemList problems={failures} />}
      {result && result.values.length > 0 ? (
        <ol className="sheet-rows builder-values mono copyable" aria-label="Values" tabIndex={0}>
          {result.values.map((value, index) => (
            <li key={index}>
              <CellValue value={value} />
            </li>
          ))}
        </ol>
      ) : (
        <p className="sheet-rows empty faint">{note()}</p>
      )}
    </section>
  );
}
