import { RefreshCw } from "lucide-react";
import { useRef } from "react";
import type { TreeField } from "../api/generated";
import { useAnalysis } from "../document/analysis";
import { withSetting } from "../document/paths";
import { textOf } from "../document/schema";
import { edit } from "../document/store";
import { Button } from "../kit/Button";
import { counted } from "../kit/format";
import { Notice } from "../kit/Notice";
import { notify } from "../kit/notices";
import { ProblemList } from "../kit/ProblemList";
import { type FieldProps, useStep } from "./context";
import { FieldTree } from "./FieldTree";
import { reads, strays, withField, withinArray } from "./jsonFields";
import { ListField } from "./ListField";
import { nameOf } from "./outputs";
import { useJsonTree } from "./useJsonTree";

/** Columns that are taken out of JSON: the fields that a preview finds, to tick, and below them the list itself. */
export function JsonFieldsField(props: FieldProps) {
  const { path, value, onChange } = props;
  const { id, settings } = useStep();
  const { mayAsk, input, column, array, arrayKey, tree, error, loading, askAgain } = useJsonTree();
  const passed = useAnalysis((state) => state.steps.get(input ?? "")?.columns);
  const box = useRef<HTMLDivElement>(null);
  const rows = Array.isArray(value) ? value : [];
  if (!mayAsk) return <ListField {...props} />;

  const tick = (field: TreeField, isOn: boolean) => {
    // Another setting may name a column too, such as that of the positions.
    const others = [...(passed ?? []).map(({ name }) => name), ...Object.values(settings).map(textOf)];
    onChange(isOn ? withField(rows, field, others) : rows.filter((row) => !reads(row, field)));
  };
  const expand = (field: TreeField) => {
    const { kept, lost } = withinArray(rows, field.path);
    // The button goes with its tree.
    box.current?.focus();
    edit((job) => withSetting(withSetting(job, id, arrayKey, field.path), id, path, kept));
    if (lost.length === 0) return;
    notify(
      `${counted(lost.length, "column")} removed: ${lost.join(", ")}`,
      "Paths now start at each element. To keep fields from outside the array, extract them in an earlier step.",
    );
  };
  const again = (
    <div>
      <Button small icon={RefreshCw} onClick={askAgain}>
        Look again
      </Button>
    </div>
  );

  const found = () => {
    if (input === undefined) return <p className="faint">Connect an input to list its fields.</p>;
    if (!column) return <p className="faint">Choose a column to list its fields.</p>;
    // The last tree's paths may start somewhere else, so it is not left to be ticked.
    if (loading) return <Notice busy>Reading the first rows of {input}…</Notice>;
    if (error || !tree?.fields.some(({ example }) => example !== null)) {
      const missing = array && tree?.fields.length ? `no elements at ${array}` : `no JSON in ${column}`;
      return (
        <>
          {error ? <ProblemList problems={error.problems} /> : <p className="faint">The first rows have {missing}.</p>}
          {again}
        </>
      );
    }
    const unseen = strays(rows, tree.fields);
    return (
      <>
        <FieldTree
          fields={tree.fields}
          root={array ? "Each element" : "The whole value"}
          isTicked={(field) => rows.some((row) => reads(row, field))}
          onTick={tick}
          onExpand={array || !arrayKey ? undefined : expand}
        />
        {unseen.length > 0 && (
          <p className="field-help">The first rows have nothing for {unseen.map(nameOf).join(", ")}.</p>
        )}
      </>
    );
  };

  return (
    <div className="stack">
      <div ref={box} className="stack json-fields" role="group" aria-label="Fields found" tabIndex={-1}>
        {found()}
      </div>
      <ListField {...props} />
    </div>
  );
}
