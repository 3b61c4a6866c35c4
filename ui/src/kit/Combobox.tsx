import * as Popover from "@radix-ui/react-popover";
import { ChevronDown, Plus } from "lucide-react";
import { type KeyboardEvent, useId, useState } from "react";
import type { Choice } from "../api/generated";
import { useLoad } from "../api/useReply";
import { matches } from "./format";
import { ProblemList } from "./ProblemList";
import { TextInput, type TextInputProps } from "./TextInput";

const MAX_SHOWN = 200;

const none = async () => [];
const keepFocus = (event: { preventDefault: () => void }) => event.preventDefault();
const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

export type Suggestion = Pick<Choice, "value" | "label"> & Partial<Choice>;

type Props = TextInputProps & {
  load?: () => Promise<Suggestion[]>;
  /** In the place of `load`, for an owner that has them already. */
  choices?: Suggestion[];
  /** A last option, which makes a new choice. */
  create?: { label: string; onSelect: () => void };
};

/** Free text with suggestions, which are loaded each time that the list opens. */
export function Combobox({ load, choices = [], create, onChange, ...input }: Props) {
  const listId = useId();
  const [open, setOpen] = useState(false);
  // Only what was typed narrows the list, so that a filled box still offers every choice.
  const [typed, setTyped] = useState("");
  const [active, setActive] = useState(-1);
  const [openings, setOpenings] = useState(0);
  const { data = choices, error, loading } = useLoad(open && load ? String(openings) : null, load ?? none);
  const found = open && !loading ? data.filter((choice) => matches(typed, choice.label, choice.value)) : [];
  const shown = found.slice(0, MAX_SHOWN);
  const count = shown.length + (create && !loading ? 1 : 0);
  const expanded = open && (count > 0 || loading || error !== undefined);

  const show = (filter: string) => {
    setTyped(filter);
    setActive(-1);
    if (!open) setOpenings(openings + 1);
    setOpen(true);
  };
  const choose = (index: number) => {
    const choice = shown[index];
    if (choice) onChange(choice.value);
    else if (index === shown.length) create?.onSelect();
    setOpen(false);
  };
  const option = (index: number) => ({
    id: `${listId}-${index}`,
    ref: index === active ? reveal : undefined,
    role: "option",
    "aria-selected": index === active,
    onClick: () => choose(index),
  });
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "ArrowDown" && !open) show("");
    else if (event.key === "ArrowDown") setActive(Math.min(active + 1, count - 1));
    else if (event.key === "ArrowUp") setActive(Math.max(active - 1, 0));
    else if (event.key === "Enter" && open) choose(active);
    else if (event.key === "Escape" && open) setOpen(false);
    else return;
    event.preventDefault();
  };

  return (
    <Popover.Root open={expanded}>
      <Popover.Anchor className="adorned end">
        <TextInput
          {...input}
          role="combobox"
          aria-autocomplete="list"
          aria-expanded={expanded}
          aria-controls={expanded ? listId : undefined}
          aria-activedescendant={expanded && active >= 0 ? `${listId}-${active}` : undefined}
          onChange={(text) => {
            onChange(text);
            show(text);
          }}
          onClick={() => show("")}
          onBlur={() => setOpen(false)}
          onKeyDown={onKeyDown}
        />
        <ChevronDown />
      </Popover.Anchor>
      <Popover.Portal>
        <Popover.Content
          id={listId}
          role="listbox"
          className="popover options"
          align="start"
          sideOffset={4}
          collisionPadding={8}
          onOpenAutoFocus={keepFocus}
          onCloseAutoFocus={keepFocus}
          onMouseDown={keepFocus}
        >
          {shown.map((choice, index) => (
            <div key={index} className="option" title={choice.help ?? undefined} {...option(index)}>
              <span className="mono truncate">{choice.label}</span>
              {choice.detail && <span className="option-detail truncate">{choice.detail}</span>}
            </div>
          ))}
          {found.length > shown.length && <p className="popover-note faint">Type to find the others.</p>}
          {loading ? <p className="popover-note faint">Loading…</p> : <ProblemList problems={error?.problems ?? []} />}
          {create && !loading && (
            <div className="option action" {...option(shown.length)}>
              <Plus />
              {create.label}
            </div>
          )}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
