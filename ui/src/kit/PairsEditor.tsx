import { Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "./Button";
import { Combobox, type Suggestion } from "./Combobox";
import { TextInput } from "./TextInput";

type Pairs = { [key in string]: string };
type Row = [key: string, value: string];

type Props = {
  pairs: Pairs;
  keyLabel: string;
  valueLabel: string;
  valuePlaceholder?: string;
  /** What is offered for each value. */
  loadValues?: () => Promise<Suggestion[]>;
  addLabel: string;
  onChange: (pairs: Pairs, typing: boolean) => void;
};

const isRepeat = (rows: Row[], index: number) => rows.findIndex(([key]) => key === rows[index]?.[0]) < index;
const toPairs = (rows: Row[]): Pairs =>
  Object.fromEntries(rows.filter(([key], index) => key && !isRepeat(rows, index)));

export function PairsEditor({ pairs, keyLabel, valueLabel, valuePlaceholder, loadValues, addLabel, onChange }: Props) {
  const ValueInput = loadValues ? Combobox : TextInput;
  // While a key is blank or repeated its row cannot be in `pairs`, so the rows are kept here
  // for as long as they agree with it.
  const [draft, setDraft] = useState<Row[]>([]);
  const rows = JSON.stringify(toPairs(draft)) === JSON.stringify(pairs) ? draft : Object.entries(pairs);
  const change = (next: Row[], typing: boolean) => {
    setDraft(next);
    if (JSON.stringify(toPairs(next)) !== JSON.stringify(pairs)) onChange(toPairs(next), typing);
  };

  return (
    <div className="stack">
      {rows.map(([key, value], index) => (
        <div key={index} className="pair">
          <TextInput
            className="mono"
            aria-label={`${keyLabel} ${index + 1}`}
            aria-invalid={key !== "" && isRepeat(rows, index)}
            title={key !== "" && isRepeat(rows, index) ? "This name is already used above." : undefined}
            placeholder={keyLabel}
            value={key}
            onChange={(text) => change(rows.with(index, [text, value]), true)}
          />
          <ValueInput
            {...(loadValues && { load: loadValues })}
            className="mono"
            aria-label={`${valueLabel} ${index + 1}`}
            placeholder={valuePlaceholder ?? valueLabel}
            value={value}
            onChange={(text) => change(rows.with(index, [key, text]), true)}
          />
          <IconButton
            small
            icon={X}
            label={`Remove ${key || "this row"}`}
            onClick={() => change(rows.toSpliced(index, 1), false)}
          />
        </div>
      ))}
      <div>
        <Button small icon={Plus} onClick={() => change([...rows, ["", ""]], false)}>
          {addLabel}
        </Button>
      </div>
    </div>
  );
}
