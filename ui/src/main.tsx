import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./styles/tokens.css";
import "./styles/base.css";
import "./kit/controls.css";
import "./kit/overlays.css";
import "./kit/feedback.css";
import "./kit/forms.css";
import "./shell/shell.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { guardClose } from "./api/desktop";
import { queryClient } from "./api/queryClient";
import { App } from "./app/App";
import { startWatching } from "./app/watch";
import { startMenuBar } from "./commands/menuBar";
import { startShortcuts } from "./commands/shortcuts";
import { startTree } from "./connections/tree";
import { startAnalysis } from "./document/analysis";
import { startFollowingComponents } from "./document/components";
import { startDrafts } from "./document/drafts";
import { startAutoNaming } from "./document/naming";
import { startListingJobs } from "./document/opening";
import { startAutosave } from "./document/saving";
import { hasEdits } from "./document/store";
import { worded } from "./document/wording";
import { startFollowingRuns } from "./execution/follow";
import { startComparingWithRuns } from "./execution/outdated";
import { startFindingResumable } from "./execution/resuming";
import { ProblemWording } from "./kit/ProblemList";
import { mayQuit, startApp } from "./session/project";
import { startTheme } from "./shell/theme";

startTheme();
startAutosave();
startAnalysis();
startAutoNaming();
startFollowingRuns();
startComparingWithRuns();
startFindingResumable();
startTree();
startListingJobs();
startFollowingComponents();
startDrafts();
startWatching();
startShortcuts();
startMenuBar();
guardClose(mayQuit, hasEdits);
void startApp();

createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <ProblemWording value={worded}>
        <App />
      </ProblemWording>
    </QueryClientProvider>
  </StrictMode>,
);
