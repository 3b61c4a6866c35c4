// The widgets for a set of names and for key/value pairs.
import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ChoiceKind } from "../api/generated";
import { isObject, type Schema, textOf } from "../document/schema";
import { Button, IconButton } from "../kit/Button";
import { ChoicePicker } from "../kit/ChoicePicker";
import { counted, matches } from "../kit/format";
import { PairsEditor } from "../kit/PairsEditor";
import { SearchInput } from "../kit/TextInput";
import { type FieldProps, useChoices } from "./context";

/** The widgets that pick several names for a list, and what those are the names of. */
const SET_KINDS: Record<string, ChoiceKind> = {
  column: "column",
  own_column: "column",
  source_column: "column",
  table: "table",
  job_table: "table",
  schema_table: "table",
  schema: "schema",
  job_schema: "schema",
  model: "model",
  control_test: "test",
  metric: "metric",
};

const MAX_CHIPS = 30;

const widgetOf = (list: Schema) => list.items?.["x-widget"] ?? list["x-widget"] ?? "";

export const isNameSet = (list: Schema) => !list.items?.properties && widgetOf(list) in SET_KINDS;

/** `children` follow the button that adds a name. */
export function NamesField({ schema, path, label, value, onChange, children }: FieldProps & { children?: ReactNode }) {
  const names = Array.isArray(value) ? value.map(textOf) : [];
  const load = useChoices(widgetOf(schema), path);
  const [search, setSearch] = useState("");
  const searchable = names.length > MAX_CHIPS;
  const found = [...names.entries()].filter(([, name]) => !searchable || matches(search, name));
  return (
    <div className="chips">
      {searchable && (
        <SearchInput label={`Search ${counted(names.length, "name")}`} value={search} onChange={setSearch} />
      )}
      {found.slice(0, MAX_CHIPS).map(([index, name]) => (
        <span key={index} className="chip">
          <span className="mono truncate">{name}</span>
          <IconButton small icon={X} label={`Remove ${name}`} onClick={() => onChange(names.toSpliced(index, 1))} />
        </span>
      ))}
      {value === undefined && schema["x-unset"] && <span className="faint">{schema["x-unset"]}</span>}
      {found.length > MAX_CHIPS && <span className="field-help">and {found.length - MAX_CHIPS} more</span>}
      <ChoicePicker
        multiple
        freeText
        kind={SET_KINDS[widgetOf(schema)]}
        load={async () => (await load()).filter((choice) => !names.includes(choice.value))}
        onPick={(choices) => onChange([...new Set([...names, ...choices.map((choice) => choice.value)])])}
        trigger={
          <Button small icon={Plus} aria-label={`Add to ${label}`}>
            Add
          </Button>
        }
      />
      {children}
    </div>
  );
}

export function PairsField({ schema, path, value, onChange }: FieldProps) {
  const holdsColumns = schema["x-value-widget"] === "column";
  const load = useChoices("column", path);
  const entries = Object.entries(isObject(value) ? value : {}).map(([key, item]) => [key, textOf(item)]);
  return (
    <PairsEditor
      pairs={Object.fromEntries(entries)}
      keyLabel="Name"
      valueLabel={holdsColumns ? "Input column" : "Value"}
      loadValues={holdsColumns ? load : undefined}
      addLabel="Add"
      onChange={(pairs, typing) => onChange(pairs, typing ? path : undefined)}
    />
  );
}
