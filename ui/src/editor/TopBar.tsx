import { Redo2, Undo2 } from "lucide-react";
import { redo, select, undo, useDocument } from "../document/store";
import { IconButton } from "../kit/Button";
import { Tip } from "../kit/Tip";
import { ProjectMenu } from "../project/ProjectMenu";
import { RunControls } from "../runs/RunControls";
import { ThemeMenu } from "../theme/ThemeMenu";
import { SaveState } from "./SaveState";

export function TopBar() {
  const job = useDocument((state) => state.job?.name);
  const canUndo = useDocument((state) => state.past.length > 0);
  const canRedo = useDocument((state) => state.future.length > 0);
  return (
    <header className="top-bar">
      <div className="top-bar-project">
        <ProjectMenu />
      </div>
      {job !== undefined && (
        <>
          <h1 className="truncate">
            <Tip text="Show the job's settings">
              <button type="button" onClick={() => select({})}>
                {job}
              </button>
            </Tip>
          </h1>
          <SaveState />
        </>
      )}
      <div className="grow" />
      <IconButton icon={Undo2} label="Undo" disabled={!canUndo} onClick={undo} />
      <IconButton icon={Redo2} label="Redo" disabled={!canRedo} onClick={redo} />
      <ThemeMenu />
      {job !== undefined && <RunControls />}
    </header>
  );
}
