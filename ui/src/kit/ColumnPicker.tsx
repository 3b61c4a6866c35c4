import * as Popover from "@radix-ui/react-popover";
import { type ReactElement, useRef, useState } from "react";
import type { Choice } from "../api/generated";
import { useQuery } from "../api/useQuery";
import { Button } from "./Button";
import { counted, groupBy, matches } from "./format";
import { ProblemList } from "./ProblemList";
import { SearchInput } from "./TextInput";

type ListProps = {
  load: () => Promise<Choice[]>;
  onPick: (choices: Choice[]) => void;
  multiple?: boolean;
  /** Also accepts a name that is not listed, for inputs whose columns are not known yet. */
  freeText?: boolean;
};

/** A searchable list of columns, grouped by the input that they come from. */
export function ColumnPicker({ trigger, onPick, ...list }: ListProps & { trigger: ReactElement }) {
  const [open, setOpen] = useState(false);
  const picked = useRef(false);
  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger asChild>{trigger}</Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="popover picker"
          aria-label="Columns"
          align={list.multiple ? "start" : "end"}
          sideOffset={4}
          collisionPadding={8}
          onCloseAutoFocus={(event) => {
            // A single pick goes into an editor, which takes the focus itself.
            if (picked.current && !list.multiple) event.preventDefault();
            picked.current = false;
          }}
        >
          <ColumnList
            {...list}
            onPick={(choices) => {
              picked.current = true;
              setOpen(false);
              onPick(choices);
            }}
          />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

function ColumnList({ load, onPick, multiple, freeText }: ListProps) {
  const { data, error } = useQuery("columns", load);
  const [search, setSearch] = useState("");
  const [ticked, setTicked] = useState<Choice[]>([]);
  const columns = (data ?? []).filter((choice) => choice.kind === "column");
  const shown = columns.filter((choice) => matches(search, choice.label, choice.group ?? ""));
  const groups = groupBy(shown, (choice) => choice.group ?? "");
  const tick = (choices: Choice[], on: boolean) =>
    setTicked([...ticked.filter((choice) => !choices.includes(choice)), ...(on ? choices : [])]);
  const typed: Choice = { kind: "column", value: search, label: search, detail: null, help: null, group: null };

  return (
    <>
      <SearchInput
        label="Search columns"
        value={search}
        onChange={setSearch}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || shown.length === 0) return;
          event.preventDefault();
          onPick(multiple && ticked.length > 0 ? ticked : shown.slice(0, 1));
        }}
      />
      <div className="picker-list">
        {groups.map(([group, choices]) => (
          <div key={group} role="group" aria-label={group || undefined}>
            {group && <div className="popover-note faint truncate">{group}</div>}
            {choices.map((choice, index) => {
              const text = (
                <>
                  <span className="mono truncate">{choice.label}</span>
                  <span className="option-detail truncate">{choice.detail}</span>
                </>
              );
              return multiple ? (
                <label key={index} className="option">
                  <input
                    type="checkbox"
                    aria-label={choice.label}
                    checked={ticked.includes(choice)}
                    onChange={(event) => tick([choice], event.target.checked)}
                  />
                  {text}
                </label>
              ) : (
                <button key={index} type="button" className="option" onClick={() => onPick([choice])}>
                  {text}
                </button>
              );
            })}
          </div>
        ))}
        {data && shown.length === 0 && (
          <p className="popover-note faint">
            {columns.length === 0 ? "No columns to offer. Is an input connected?" : "No column matches."}
          </p>
        )}
        {freeText && search && shown.length === 0 && (
          <button type="button" className="option" onClick={() => onPick([...ticked, typed])}>
            <span className="truncate">Use “{search}”</span>
          </button>
        )}
        <ProblemList problems={error?.problems ?? []} />
      </div>
      {multiple && (
        <div className="picker-footer row">
          <label className="option grow">
            <input
              type="checkbox"
              disabled={shown.length === 0}
              checked={shown.length > 0 && shown.every((choice) => ticked.includes(choice))}
              onChange={(event) => tick(shown, event.target.checked)}
            />
            Select all
          </label>
          <Button small variant="primary" disabled={ticked.length === 0} onClick={() => onPick(ticked)}>
            {ticked.length === 0 ? "Add" : `Add ${counted(ticked.length, "column")}`}
          </Button>
        </div>
      )}
    </>
  );
}
