// Going to the setting that a problem names.
import { flushSync } from "react-dom";
import type { Problem } from "../api/generated";
import { parentOf } from "../document/paths";
import { isWithin } from "../document/schema";
import { revealStep } from "../document/store";
import { selectInEditor } from "../kit/codeEditor";
import { useLayout } from "../shell/layout";

/** In order of preference. */
const CONTROLS = [".cm-content, input:not([role=searchbox]), select, textarea, .switch", "button"];
/** Room for a section's heading, in pixels. */
const MARGIN = 40;

/** Tells whether the setting at a path is, or holds, the one to be shown. */
export function useIsWanted(): (path: string) => boolean {
  const setting = useLayout((state) => state.wantedSetting);
  return (path) => setting !== null && isWithin({ setting }, path);
}

function elementOf(path: string): HTMLElement | null {
  if (!path) return null;
  const found = document.querySelector<HTMLElement>(`.settings-body [data-setting~="${CSS.escape(path)}"]`);
  return found ?? elementOf(parentOf(path));
}

export async function revealSetting({ step, setting, span }: Pick<Problem, "step" | "setting" | "span">) {
  flushSync(() => {
    revealStep(step);
    useLayout.setState({ wantedSetting: setting });
  });
  // A long list draws its rows once it has been measured.
  await new Promise(requestAnimationFrame);
  const element = elementOf(setting ?? "");
  const control = CONTROLS.map((selector) => element?.querySelector<HTMLElement>(selector)).find(Boolean);
  control?.focus();
  if (control && span) selectInEditor(control, span);
  (element ?? document.querySelector(".settings-body .problem"))?.scrollIntoView({ block: "nearest" });
  useLayout.setState({ wantedSetting: null });
}

/** Scrolls a job's setting to the top of the pane, so that the settings which follow it show too. */
export async function revealSection(setting: string) {
  await revealSetting({ step: null, setting, span: null });
  const element = elementOf(setting);
  const pane = element?.closest(".settings-body");
  if (!element || !pane) return;
  // `scrollIntoView` would move the whole page as well.
  pane.scrollTop += element.getBoundingClientRect().top - pane.getBoundingClientRect().top - MARGIN;
}
