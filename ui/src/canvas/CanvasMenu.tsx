import * as Dropdown from "@radix-ui/react-dropdown-menu";
import { Play } from "lucide-react";
import { Fragment } from "react";
import { may } from "../api/access";
import { changeGroup, changeNotes, COLORS, groupOf } from "../document/annotations";
import { currentJob, currentSelection, selectedStep, sizeOf, useDocument } from "../document/store";
import { isEnabled, useRegisteredActions } from "../kit/actions";
import { MenuItem, MenuSeparator } from "../kit/Menu";
import {
  allDisabled,
  branchToTake,
  canRun,
  type CommandName,
  COMMANDS,
  formatKeys,
  runCommand,
  selectedArrow,
} from "./commands";
import type { Anchored } from "./Picker";
import { isCounting } from "./rowCounts";
import { returnFocus } from "./viewport";

/** The commands for what is selected, in sections, some under a name that fits the case. */
function contents(): { title: string; sections: CommandName[][]; labels: Partial<Record<CommandName, string>> } {
  const selection = currentSelection();
  const arrow = selectedArrow();
  const countRows = isCounting() ? "Stop counting rows" : "Count rows";
  if (sizeOf(selection) === 0) {
    const sections: CommandName[][] = [
      ["addStep", "addFile", "addNote", "paste"],
      ["selectAll", "find", "countRows"],
      ["tidy", "fit"],
    ];
    return { title: "Canvas menu", sections, labels: isCounting() ? { countRows } : {} };
  }
  if (arrow) {
    const switchArrow = arrow.kind === "from" ? "Only order the steps" : "Carry rows";
    const switchBranch = `Follow on ${branchToTake()}`;
    const labels = { addStep: "Insert a step…", switchArrow, switchBranch, countRows };
    const sections: CommandName[][] = [["addStep", "switchArrow", "switchBranch", "countRows"], ["remove"]];
    return { title: "Arrow menu", sections, labels };
  }
  const sections: CommandName[][] = [
    selection.steps.length === 1 ? ["openSubJob", "turnIntoSteps", "addStep", "connect", "disconnect"] : [],
    selection.steps.length > 0 ? ["disable", "countRows"] : ["editNote"],
    ["group", "joinGroup", "renameGroup", "ungroup", "makeComponent"],
    ["cut", "copy", "duplicate", "remove"],
  ];
  const disable = allDisabled() ? "Enable" : "Disable";
  const labels = { addStep: "Add the next step…", disable, countRows, cut: "Cut", copy: "Copy" };
  return { title: "Selection menu", sections, labels: { ...labels, group: "Group", ungroup: "Ungroup" } };
}

export function CanvasMenu({ point, onClose }: Anchored) {
  const { title, sections, labels } = contents();
  const offered = sections
    .map((names) => names.filter((name) => canRun(COMMANDS[name])))
    .filter(({ length }) => length);
  const oneStep = useDocument((state) => selectedStep(state) !== undefined);
  const runUpTo = useRegisteredActions(({ actions }) => actions.find(({ id }) => id === "run.upTo"));
  return (
    <Dropdown.Root open modal={false} onOpenChange={onClose}>
      <Dropdown.Trigger
        className="canvas-anchor"
        style={{ left: point.x, top: point.y }}
        tabIndex={-1}
        aria-label={title}
      />
      <Dropdown.Portal>
        <Dropdown.Content
          className="popover canvas-menu"
          side="right"
          align="start"
          sideOffset={2}
          collisionPadding={8}
          loop
          // The menu key asks for the system's menu as it is let go.
          onContextMenu={(event) => event.preventDefault()}
          onCloseAutoFocus={returnFocus}
        >
          {oneStep && runUpTo && (
            <MenuItem icon={Play} disabled={!isEnabled(runUpTo)} onSelect={runUpTo.run}>
              Run up to here
            </MenuItem>
          )}
          {offered.map((names, index) => (
            <Fragment key={index}>
              {index > 0 && <MenuSeparator />}
              {names.map((name) => (
                <MenuItem
                  key={name}
                  icon={COMMANDS[name].icon}
                  detail={formatKeys(COMMANDS[name])}
                  danger={name === "remove"}
                  onSelect={() => runCommand(COMMANDS[name], point)}
                >
                  {labels[name] ?? COMMANDS[name].label}
                </MenuItem>
              ))}
            </Fragment>
          ))}
          {may("save_job") && <Colors />}
        </Dropdown.Content>
      </Dropdown.Portal>
    </Dropdown.Root>
  );
}

/** Of the selected notes, or else of the selected steps' group. */
function Colors() {
  const { steps, notes } = useDocument((state) => state.selection);
  const job = currentJob();
  const group = groupOf(job, steps);
  const colored = notes.length > 0 ? job.notes?.[notes[0]!] : job.groups?.[group];
  if (!colored) return null;
  return (
    <>
      <MenuSeparator />
      <Dropdown.RadioGroup
        className="swatches"
        aria-label={notes.length > 0 ? "Colour of the note" : "Colour of the group"}
        value={colored.color ?? ""}
        onValueChange={(color) => (notes.length > 0 ? changeNotes(notes, { color }) : changeGroup(group, { color }))}
      >
        {COLORS.map((color) => (
          <Dropdown.RadioItem key={color} value={color} className="swatch" data-color={color} aria-label={color} />
        ))}
      </Dropdown.RadioGroup>
    </>
  );
}
