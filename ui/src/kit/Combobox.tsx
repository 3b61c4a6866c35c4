import * as Popover from "@radix-ui/react-popover";
import { ChevronDown } from "lucide-react";
import { type KeyboardEvent, useId, useState } from "react";
import type { Choice } from "../api/generated";
import { useQuery } from "../api/useQuery";
import { matches } from "./format";
import { TextInput, type TextInputProps } from "./TextInput";

const MAX_SHOWN = 200;

const keepFocus = (event: { preventDefault: () => void }) => event.preventDefault();
const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

/** Free text with suggestions, which are loaded each time that the list opens. */
export function Combobox({ load, onChange, ...input }: TextInputProps & { load: () => Promise<Choice[]> }) {
  const listId = useId();
  const [open, setOpen] = useState(false);
  // Only what was typed narrows the list, so that a filled box still offers every choice.
  const [typed, setTyped] = useState("");
  const [active, setActive] = useState(-1);
  const { data = [] } = useQuery(open ? "open" : null, load);
  const shown = data.filter((choice) => matches(typed, choice.label, choice.value)).slice(0, MAX_SHOWN);
  const expanded = open && shown.length > 0;

  const show = (filter: string) => {
    setTyped(filter);
    setActive(-1);
    setOpen(true);
  };
  const choose = (choice: Choice | undefined) => {
    if (choice) onChange(choice.value);
    setOpen(false);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "ArrowDown" && !open) show("");
    else if (event.key === "ArrowDown") setActive(Math.min(active + 1, shown.length - 1));
    else if (event.key === "ArrowUp") setActive(Math.max(active - 1, 0));
    else if (event.key === "Enter" && open) choose(shown[active]);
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
            <div
              key={index}
              id={`${listId}-${index}`}
              ref={index === active ? reveal : undefined}
              role="option"
              aria-selected={index === active}
              className="option"
              title={choice.help ?? undefined}
              onClick={() => choose(choice)}
            >
              <span className="mono truncate">{choice.label}</span>
              {choice.detail && <span className="option-detail truncate">{choice.detail}</span>}
            </div>
          ))}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
