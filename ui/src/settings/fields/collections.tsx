// The widgets for a set of columns and for key/value pairs.
import { Plus, X } from "lucide-react";
import type { Choice } from "../../api/generated";
import { Button, IconButton } from "../../kit/Button";
import { ColumnPicker } from "../../kit/ColumnPicker";
import { type FieldProps, useChoices } from "../context";
import { isObject, textOf } from "../schema";
import { PairsEditor } from "./PairsEditor";

export function ColumnsField({ schema, label, value, onChange }: FieldProps) {
  const names = Array.isArray(value) ? value.map(textOf) : [];
  const load = useChoices(schema["x-widget"] ?? "column");
  return (
    <div className="chips">
      {names.map((name, index) => (
        <span key={index} className="chip">
          <span className="mono truncate">{name}</span>
          <IconButton small icon={X} label={`Remove ${name}`} onClick={() => onChange(names.toSpliced(index, 1))} />
        </span>
      ))}
      <ColumnPicker
        multiple
        freeText
        load={async () => (await load()).filter((choice) => !names.includes(choice.value))}
        onPick={(choices) => onChange([...new Set([...names, ...choices.map((choice) => choice.value)])])}
        trigger={
          <Button small icon={Plus} aria-label={`Add to ${label}`}>
            Add
          </Button>
        }
      />
    </div>
  );
}

type Load = () => Promise<Choice[]>;
type PairsProps = FieldProps & { keyLabel?: string; valueLabel?: string; loadKeys?: Load; loadValues?: Load };

export function PairsField({
  path,
  value,
  onChange,
  keyLabel = "Name",
  valueLabel = "Value",
  loadKeys,
  loadValues,
}: PairsProps) {
  const entries = Object.entries(isObject(value) ? value : {}).map(([key, item]) => [key, textOf(item)]);
  return (
    <PairsEditor
      pairs={Object.fromEntries(entries)}
      addLabel="Add"
      {...{ keyLabel, valueLabel, loadKeys, loadValues }}
      onChange={(pairs, typing) => onChange(pairs, typing ? path : undefined)}
    />
  );
}

export function MappingField(props: FieldProps) {
  const keyWidget = props.schema["x-key-widget"] ?? "own_column";
  return (
    <PairsField
      {...props}
      keyLabel="Target column"
      valueLabel="Input column"
      loadKeys={useChoices(keyWidget)}
      loadValues={useChoices("column")}
    />
  );
}
