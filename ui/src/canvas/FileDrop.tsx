import type { XYPosition } from "@xyflow/react";
import { FileInput } from "lucide-react";
import { useEffect, useState } from "react";
import { may } from "../api/access";
import { isDesktop, watchFileDrags } from "../api/desktop";
import { addFiles } from "./files";
import { shows } from "./viewport";

const isTaken = (point: XYPosition) => may("save_job") && shows(point) && !document.querySelector(".dialog");

/** Takes files that are dropped on the canvas, and says so while they are over it. */
export function FileDrop() {
  const [over, setOver] = useState(false);

  useEffect(() => {
    if (!isDesktop) return undefined;
    return watchFileDrags(({ point, paths }) => {
      const taken = point !== null && isTaken(point);
      setOver(taken && !paths);
      if (taken && paths) addFiles(paths, point);
    });
  }, []);

  useEffect(() => {
    if (isDesktop) return undefined;
    const listeners = new AbortController();
    const onDrag = (event: DragEvent) => {
      const { dataTransfer, type, clientX: x, clientY: y } = event;
      if (!dataTransfer?.types.includes("Files")) return;
      // Anywhere in the window, or the browser would show the file in place of the editor.
      event.preventDefault();
      const taken = isTaken({ x, y });
      dataTransfer.dropEffect = taken ? "copy" : "none";
      setOver(taken && (type === "dragenter" || type === "dragover"));
      if (taken && type === "drop") addFiles([...dataTransfer.files], { x, y });
    };
    for (const type of ["dragenter", "dragover", "dragleave", "drop"] as const) {
      window.addEventListener(type, onDrag, { signal: listeners.signal });
    }
    return () => listeners.abort();
  }, []);

  if (!over) return null;
  return (
    <div className="canvas-drop">
      <p className="canvas-bar">
        <FileInput />
        Drop to read the file. A copy goes into the project's data folder, and SQL becomes steps.
      </p>
    </div>
  );
}
