import { type CSSProperties, useEffect } from "react";
import { refreshConnections } from "../api/project";
import { beginDrag } from "../canvas/drag";
import { addStepInView } from "../canvas/placing";
import { focusCanvas } from "../canvas/viewport";
import { ConnectionDialogs } from "../connections/ConnectionDialogs";
import { reanalyze } from "../document/analysis";
import { syncWithStored } from "../document/opening";
import { useDocument } from "../document/store";
import { refreshRuns } from "../execution/follow";
import { JobDialogs } from "../jobs/JobDialogs";
import { useActions } from "../kit/actions";
import { notifyFailure } from "../kit/notices";
import { Splitter } from "../kit/Splitter";
import { RefreshDialog } from "../metadata/RefreshDialog";
import { MovingDialogs } from "../moving/MovingDialogs";
import { ComparisonDialogs } from "../revisions/ComparisonDialogs";
import { RUN_ACTIONS } from "../runs/actions";
import { closeTablePreview, resizePane, useIsShown, useLayout } from "../shell/layout";
import { CanvasContext, type CanvasHandle } from "../steps/CanvasContext";
import { watchLineage } from "../steps/lineage";
import { TestingDialogs } from "../testing/TestingDialogs";
import { EDITOR_ACTIONS } from "./editorActions";
import { JOB_ACTIONS } from "./jobActions";
import { ProjectDialogs } from "./ProjectDialogs";
import { QualityDialogs } from "./QualityDialogs";
import { Sidebar } from "./Sidebar";
import { TopBar } from "./TopBar";
import { EmptyWorkspace, Workspace } from "./Workspace";
import "./editor.css";

/** The command line, a text editor or a file manager may have changed the project meanwhile. */
function onWindowFocus() {
  reanalyze();
  void refreshRuns();
  Promise.all([syncWithStored(), refreshConnections()]).catch((error: unknown) =>
    notifyFailure("The project could not be read", error),
  );
}

/** Selecting a step asks for that step's preview, in the place of a table's. */
function watchSelection() {
  return useDocument.subscribe(({ selection }, before) => {
    if (selection !== before.selection && selection.steps.length > 0) closeTablePreview();
  });
}

const CANVAS: CanvasHandle = { addStep: addStepInView, beginDrag, focus: focusCanvas };

/** Mounted before the panes, so that these lead their menus. */
function FrameActions() {
  useActions([...JOB_ACTIONS, ...EDITOR_ACTIONS, ...RUN_ACTIONS]);
  return null;
}

export function Editor() {
  const job = useDocument((state) => state.job?.name);
  const sidebarWidth = useLayout((state) => state.sidebarWidth);
  const hasSidebar = useIsShown("sidebar");

  useEffect(() => {
    window.addEventListener("focus", onWindowFocus);
    return () => window.removeEventListener("focus", onWindowFocus);
  }, []);
  useEffect(() => watchLineage(), []);
  useEffect(() => watchSelection(), []);

  return (
    <div className="editor" style={{ "--sidebar-width": `${sidebarWidth}px` } as CSSProperties}>
      <FrameActions />
      <TopBar />
      <CanvasContext value={CANVAS}>
        <div className="editor-body">
          <Sidebar />
          {hasSidebar && (
            <Splitter
              before
              label="Resize sidebar"
              orientation="vertical"
              size={sidebarWidth}
              min={208}
              max={Math.round(window.innerWidth / 3)}
              onResize={(size) => resizePane("sidebarWidth", size)}
            />
          )}
          {job === undefined ? <EmptyWorkspace /> : <Workspace key={job} />}
        </div>
      </CanvasContext>
      <JobDialogs />
      <MovingDialogs />
      <ComparisonDialogs />
      <ConnectionDialogs />
      <ProjectDialogs />
      <RefreshDialog />
      <QualityDialogs />
      <TestingDialogs />
    </div>
  );
}
