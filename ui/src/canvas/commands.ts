// Everything that the canvas can be told to do. Its keys, its menu, its bar and the command palette all read this.
import type { XYPosition } from "@xyflow/react";
import {
  ArrowRightLeft,
  Boxes,
  ClipboardPaste,
  Copy,
  CopyPlus,
  FileInput,
  Group,
  Hash,
  Keyboard,
  Link,
  type LucideIcon,
  Map as MapIcon,
  Maximize,
  Pencil,
  Plus,
  Power,
  Puzzle,
  Scissors,
  Search,
  Spline,
  Split,
  StickyNote,
  Trash,
  Ungroup,
  Unlink,
  WandSparkles,
  Waypoints,
  Workflow,
  ZoomIn,
  ZoomOut,
} from "lucide-react";
import { type Command as ApiCommand, may } from "../api/access";
import { removeSelection, setBranch, setDisabled, switchArrow } from "../document/actions";
import { currentAnalysis } from "../document/analysis";
import { addGroup, addNote, groupOf, ungroup } from "../document/annotations";
import { arrangeAll } from "../document/arrange";
import { copyItems, cutItems, duplicate, pasteItems } from "../document/clipboard";
import { isSql, isSqlQuery, pasteSql, turnIntoSteps } from "../document/converting";
import { type Arrow, arrowOf, arrowsAt, arrowsOf } from "../document/graph";
import { allItems, boundingBox, boxesOf, type Point, positionOf, rightOf } from "../document/layout";
import { addPastedRequest, isRequest } from "../document/requests";
import {
  currentArrowId,
  currentJob,
  currentSelection,
  currentStep,
  edit,
  hasOpenJob,
  select,
  sizeOf,
} from "../document/store";
import { openSubJob, subJobsOf } from "../execution/subJobs";
import type { Action } from "../kit/actions";
import { counted } from "../kit/format";
import { formatShortcut } from "../kit/keys";
import { notifyFailure } from "../kit/notices";
import { showDialog } from "../shell/dialogs";
import { canSwitch, otherBranch } from "./arrows";
import { showConverted } from "./converted";
import { chooseFile } from "./files";
import { nextArrow } from "./navigation";
import { groupNode, noteNode } from "./nodes";
import { outlineOf, type StepOutline } from "./outline";
import { placeStep } from "./placing";
import { countRows, isCounting, stopCounting } from "./rowCounts";
import { announce, openOverlay, toggleMinimap, useCanvas } from "./store";
import {
  bringIntoView,
  centredOn,
  fitView,
  focusCanvas,
  screenBox,
  screenMiddle,
  shows,
  toCanvas,
  toScreen,
  zoomIn,
  zoomOut,
} from "./viewport";

export type Command = Omit<Action, "id" | "run" | "needs"> & {
  icon: LucideIcon;
  /** Unless given, it edits the job. Null if anyone may. */
  needs?: ApiCommand | null;
  /** Unlike `shortcut`, works only while the canvas has the focus. */
  keys?: string;
  /** `point` is where on the screen the menu was opened. */
  run: (point?: XYPosition) => void;
};

const steps = () => currentJob().steps.filter(({ id }) => currentSelection().steps.includes(id));
const hasSteps = () => currentSelection().steps.length > 0;
const hasItems = () => hasSteps() || currentSelection().notes.length > 0;
const isFilled = () => currentJob().steps.length + (currentJob().notes?.length ?? 0) > 0;
const group = () => groupOf(currentJob(), currentSelection().steps);

export function selectedArrow() {
  const id = currentArrowId();
  return id === undefined ? undefined : arrowOf(id);
}

/** The path that the selected arrow does not lie on. */
export function branchToTake() {
  const arrow = selectedArrow();
  return arrow && otherBranch(currentJob(), arrow);
}

export const allDisabled = () => hasSteps() && steps().every(({ disabled }) => disabled);

/** Where a list opens when no pointer says where: below what is selected. */
export function anchor(): XYPosition {
  const arrow = selectedArrow();
  const box = boundingBox(boxesOf(currentJob(), arrow ? { steps: [arrow.source], notes: [] } : currentSelection()));
  const point = box && toScreen([box.x + box.width / 2, box.y + box.height]);
  return point && shows(point) ? point : screenMiddle();
}

function askForStep(point?: XYPosition) {
  const [on, after] = [selectedArrow(), currentStep()?.id];
  const at = (id: string): Point => positionOf(currentJob().layout, id) ?? [0, 0];
  const placement = on
    ? { at: [rightOf(at(on.source))[0], at(on.source)[1]] as Point, link: { on } }
    : after !== undefined
      ? { at: rightOf(at(after)), link: { after } }
      : { at: centredOn(point ?? screenMiddle()) };
  openOverlay({ kind: "add", point: point ?? anchor(), placement });
}

const rowSources = (arrows: Arrow[]) => arrows.flatMap(({ kind, source }) => (kind === "from" ? source : []));

const carriers = new WeakMap<StepOutline[], Set<string>>();

/** The steps that an arrow takes rows from. A button asks after every edit. */
function carriersIn(steps: StepOutline[]): Set<string> {
  if (!carriers.has(steps)) carriers.set(steps, new Set(rowSources(arrowsOf(steps))));
  return carriers.get(steps)!;
}

/** The steps whose rows the selected arrows carry, and the selected steps. With neither, those of every arrow. */
function countable(): string[] {
  const { steps, arrows } = currentSelection();
  const all = steps.length + arrows.length === 0;
  const carrying = carriersIn(outlineOf(currentJob().steps));
  const chosen = [...steps, ...rowSources(arrows.map(arrowOf))];
  const ids = all ? [...carrying] : [...new Set(chosen)].filter((id) => carrying.has(id));
  return ids.filter((id) => !currentAnalysis().steps.get(id)?.is_skipped);
}

async function showAdded(verb: string, adding: Promise<boolean>) {
  if (!(await adding)) return;
  bringIntoView(currentSelection());
  focusCanvas();
  announce(`${verb} ${counted(sizeOf(currentSelection()), "item")}`);
}

/** Steps, SQL, or a request to a web API. Without `given`, it reads the clipboard. */
export async function paste(point?: XYPosition, given?: string) {
  const where = point ?? screenMiddle();
  try {
    // Outside the queue of edits, since the system may first ask for permission.
    const text = given ?? (await navigator.clipboard.readText());
    if (isRequest(text)) await addPastedRequest(text, (make) => placeStep(make, { at: centredOn(where) }));
    else if (isSql(text)) await showConverted(pasteSql(text, toCanvas(where)));
    else await showAdded("Pasted", pasteItems({ middle: toCanvas(where), fallback: !point }, text));
  } catch (error) {
    notifyFailure("Nothing was pasted", error);
  }
}

function copyWith(verb: string, copy: typeof copyItems) {
  const { steps, notes } = currentSelection();
  const what = counted(steps.length + notes.length, notes.length > 0 ? "item" : "step");
  void copy({ steps, notes }).then((done) => done && announce(`${verb} ${what}`));
}

function startTyping(editing: string) {
  bringIntoView(currentSelection());
  useCanvas.setState({ editing });
}

const commands = {
  addStep: { label: "Add a step…", group: "Job", icon: Plus, keys: "A", run: askForStep },
  addFile: { label: "Add a data file…", group: "Job", icon: FileInput, run: (at) => chooseFile(at ?? screenMiddle()) },
  addNote: {
    label: "Add a note",
    group: "Job",
    icon: StickyNote,
    keys: "N",
    run: (point) => startTyping(noteNode(addNote(point ? toCanvas(point) : centredOn(screenMiddle())))),
  },
  editNote: {
    label: "Edit the note",
    group: "Job",
    icon: Pencil,
    isEnabled: () => sizeOf(currentSelection()) === 1 && currentSelection().notes.length === 1,
    run: () => startTyping(noteNode(currentSelection().notes[0]!)),
  },
  openSubJob: {
    label: "Open the sub-job",
    group: "Job",
    icon: Workflow,
    keys: "J",
    needs: null,
    isEnabled: () => !!currentStep() && subJobsOf(currentStep()!).length > 0,
    run: () => void openSubJob(currentStep()!.id, subJobsOf(currentStep()!)[0]!),
  },
  connect: {
    label: "Connect to…",
    group: "Job",
    icon: Link,
    keys: "C",
    isEnabled: () => !!currentStep(),
    run: (point) => openOverlay({ kind: "connect", point: point ?? anchor(), step: currentStep()!.id }),
  },
  disconnect: {
    label: "Disconnect from…",
    group: "Job",
    icon: Unlink,
    keys: "X",
    isEnabled: () => !!currentStep() && arrowsAt(currentJob(), currentStep()!.id).length > 0,
    run: (point) => openOverlay({ kind: "disconnect", point: point ?? anchor(), step: currentStep()!.id }),
  },
  nextArrow: {
    label: "Select the step's next arrow",
    group: "Edit",
    icon: Spline,
    keys: "E",
    needs: null,
    isEnabled: () => !!(currentStep() ?? selectedArrow()),
    run: nextArrow,
  },
  switchArrow: {
    label: "Switch between rows and order only",
    group: "Job",
    icon: ArrowRightLeft,
    keys: "O",
    isEnabled: () => !!selectedArrow() && canSwitch(currentJob(), selectedArrow()!),
    run: () => switchArrow(selectedArrow()!),
  },
  switchBranch: {
    label: "Move the arrow to the other path",
    group: "Job",
    icon: Split,
    keys: "S",
    isEnabled: () => !!branchToTake(),
    run() {
      const branch = branchToTake()!;
      setBranch(selectedArrow()!, branch);
      announce(`Followed on ${branch}`);
    },
  },
  disable: {
    label: "Disable or enable steps",
    group: "Job",
    icon: Power,
    keys: "D",
    isEnabled: hasSteps,
    run() {
      setDisabled(currentSelection().steps, !allDisabled());
      announce(allDisabled() ? "Disabled" : "Enabled");
    },
  },
  countRows: {
    label: "Count rows on arrows",
    group: "Job",
    icon: Hash,
    keys: "R",
    needs: "count_rows",
    isEnabled: () => isCounting() || countable().length > 0,
    run: () => (isCounting() ? stopCounting() : countRows(countable())),
  },

  cut: {
    label: "Cut steps",
    group: "Edit",
    icon: Scissors,
    keys: "Mod+X",
    isEnabled: hasItems,
    run: () => copyWith("Cut", cutItems),
  },
  copy: {
    label: "Copy steps",
    group: "Edit",
    icon: Copy,
    keys: "Mod+C",
    needs: "copy_steps",
    isEnabled: hasItems,
    run: () => copyWith("Copied", copyItems),
  },
  paste: { label: "Paste steps", group: "Edit", icon: ClipboardPaste, keys: "Mod+V", run: (point) => paste(point) },
  duplicate: {
    label: "Duplicate",
    group: "Edit",
    icon: CopyPlus,
    shortcut: "Mod+D",
    isEnabled: hasItems,
    run: () => void showAdded("Duplicated", duplicate(currentSelection())),
  },
  remove: {
    label: "Delete",
    group: "Edit",
    icon: Trash,
    keys: "Delete",
    isEnabled: () => sizeOf(currentSelection()) > 0,
    run() {
      announce(`Deleted ${counted(sizeOf(currentSelection()), "item")}`);
      removeSelection();
    },
  },
  selectAll: {
    label: "Select all steps",
    group: "Edit",
    icon: Boxes,
    keys: "Mod+A",
    needs: null,
    isEnabled: isFilled,
    run() {
      select(allItems(currentJob()));
      announce(`Selected ${counted(sizeOf(currentSelection()), "item")}`);
    },
  },
  find: {
    label: "Find in the job…",
    group: "Edit",
    icon: Search,
    shortcut: "Mod+F",
    needs: null,
    inFields: true,
    isEnabled: isFilled,
    run: () => openOverlay({ kind: "find", point: { x: screenBox().x + screenBox().width, y: screenBox().y } }),
  },

  group: {
    label: "Group steps",
    group: "Job",
    icon: Group,
    shortcut: "Mod+G",
    isEnabled: hasSteps,
    run: () => startTyping(groupNode(addGroup(currentSelection().steps))),
  },
  joinGroup: {
    label: "Move to a group…",
    group: "Job",
    icon: Group,
    isEnabled: () =>
      hasSteps() &&
      !!currentJob().groups?.some(({ steps }) => currentSelection().steps.some((id) => !steps.includes(id))),
    run: (point) => openOverlay({ kind: "group", point: point ?? anchor(), steps: currentSelection().steps }),
  },
  renameGroup: {
    label: "Rename the group",
    group: "Job",
    icon: Pencil,
    keys: "G",
    isEnabled: () => group() >= 0,
    run: () => startTyping(groupNode(group())),
  },
  ungroup: {
    label: "Ungroup steps",
    group: "Job",
    icon: Ungroup,
    shortcut: "Mod+Shift+G",
    isEnabled: () => group() >= 0,
    run() {
      ungroup(currentSelection().steps);
      announce("Ungrouped");
    },
  },
  turnIntoSteps: {
    label: "Turn into steps",
    group: "Job",
    icon: Waypoints,
    isEnabled: () => isSqlQuery(currentStep()),
    run: () => void showConverted(turnIntoSteps(currentStep()!.id)),
  },
  makeComponent: {
    label: "Make a component…",
    group: "Job",
    icon: Puzzle,
    isEnabled: hasSteps,
    run: () => showDialog("makeComponent", { steps: currentSelection().steps }),
  },

  tidy: {
    label: "Tidy up",
    group: "View",
    icon: WandSparkles,
    shortcut: "Mod+Shift+L",
    isEnabled: () => currentJob().steps.length > 0,
    run() {
      edit((job) => arrangeAll(job, currentAnalysis().implied));
      fitView();
      announce("Tidied up");
    },
  },
  zoomIn: { label: "Zoom in", group: "View", icon: ZoomIn, keys: "+", needs: null, run: zoomIn },
  zoomOut: { label: "Zoom out", group: "View", icon: ZoomOut, keys: "-", needs: null, run: zoomOut },
  fit: {
    label: "Fit to view",
    group: "View",
    icon: Maximize,
    shortcut: "Mod+0",
    needs: null,
    isEnabled: isFilled,
    run: fitView,
  },
  minimap: {
    label: "Show or hide the minimap",
    group: "View",
    icon: MapIcon,
    keys: "M",
    needs: null,
    run: toggleMinimap,
  },
  help: {
    label: "Canvas legend and keys",
    group: "Help",
    icon: Keyboard,
    keys: "?",
    needs: null,
    run: () => openOverlay({ kind: "help" }),
  },
} satisfies Record<string, Command>;

export type CommandName = keyof typeof commands;
export const COMMANDS: Record<CommandName, Command> = commands;

export const formatKeys = ({ keys, shortcut }: Command) => formatShortcut(keys ?? shortcut ?? "");

export function canRun({ needs = "save_job", isEnabled }: Command): boolean {
  return hasOpenJob() && (needs === null || may(needs)) && (isEnabled?.() ?? true);
}

export function runCommand(command: Command, point?: XYPosition) {
  if (canRun(command)) command.run(point);
}

export const ACTIONS: Action[] = Object.entries(COMMANDS).map(([name, command]) => ({
  id: `canvas.${name}`,
  label: command.label,
  group: command.group,
  shortcut: command.shortcut,
  canvasKeys: command.keys,
  inFields: command.inFields,
  isEnabled: () => canRun(command),
  run: () => command.run(),
}));
