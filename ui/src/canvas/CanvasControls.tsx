import { Panel, useReactFlow } from "@xyflow/react";
import { Maximize, Minus, Plus, WandSparkles } from "lucide-react";
import { arrangeAll } from "../document/layout";
import { edit } from "../document/store";
import { IconButton } from "../kit/Button";
import { FIT } from "./viewport";

export function CanvasControls() {
  const flow = useReactFlow();
  const fit = () => flow.getNodes().length > 0 && flow.fitView(FIT);
  const tidy = () => {
    edit(arrangeAll);
    // The new positions reach the canvas with the next render.
    requestAnimationFrame(fit);
  };
  return (
    <Panel position="bottom-left" className="canvas-bar">
      <IconButton icon={Minus} label="Zoom out" onClick={() => flow.zoomOut()} />
      <IconButton icon={Plus} label="Zoom in" onClick={() => flow.zoomIn()} />
      <IconButton icon={Maximize} label="Fit to view" onClick={fit} />
      <IconButton icon={WandSparkles} label="Tidy up" onClick={tidy} />
    </Panel>
  );
}
