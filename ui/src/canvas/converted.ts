import { currentSelection } from "../document/store";
import { counted } from "../kit/format";
import { announce } from "./store";
import { focusCanvas, showWhole } from "./viewport";

/** Shows the steps that SQL has become, which are selected. */
export async function showConverted(converting: Promise<boolean>) {
  if (!(await converting)) return;
  showWhole(currentSelection());
  // A report takes the focus from here, and gives it back.
  focusCanvas();
  announce(`The SQL became ${counted(currentSelection().steps.length, "step")}`);
}
