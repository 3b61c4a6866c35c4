import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./styles/tokens.css";
import "./styles/base.css";
import "./kit/controls.css";
import "./kit/overlays.css";
import "./kit/feedback.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { guardClose } from "./api/desktop";
import { App } from "./App";
import { startBrowsing } from "./browse/follow";
import { startMenuBar } from "./commands/menuBar";
import { startShortcuts } from "./commands/shortcuts";
import { startAnalysis } from "./document/analysis";
import { startNaming } from "./document/naming";
import { startAutosave } from "./document/saving";
import { hasEdits } from "./document/store";
import { startDrafts } from "./jobs/drafts";
import { startListingJobs } from "./jobs/store";
import { mayQuit, startApp } from "./project/store";
import { startFindingResumable } from "./runs/resuming";
import { startFollowingRuns } from "./runs/store";
import { startWatching } from "./team/watch";
import { startTheme } from "./theme/store";

startTheme();
startAutosave();
startAnalysis();
startNaming();
startFollowingRuns();
startFindingResumable();
startBrowsing();
startListingJobs();
startDrafts();
startWatching();
startShortcuts();
startMenuBar();
guardClose(mayQuit, hasEdits);
void startApp();

createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
