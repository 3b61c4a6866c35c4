import * as Tooltip from "@radix-ui/react-tooltip";
import { useEffect } from "react";
import { setWindowTitle } from "./api/desktop";
import { useDocument } from "./document/store";
import { Editor } from "./editor/Editor";
import { Confirmation } from "./kit/Confirmation";
import { ErrorBoundary } from "./kit/ErrorBoundary";
import { Toasts } from "./kit/Toasts";
import { useProject } from "./project/store";
import { Welcome } from "./project/Welcome";

export function App() {
  const screen = useProject((state) => state.screen);
  const project = useProject((state) => state.app?.project);
  const job = useDocument((state) => state.job?.name);

  useEffect(() => setWindowTitle([job, project?.name, "Tutti"].filter(Boolean).join(" – ")), [job, project]);

  return (
    <Tooltip.Provider delayDuration={400}>
      <ErrorBoundary>
        {screen === "welcome" && <Welcome />}
        {screen === "editor" && <Editor key={project?.path} />}
      </ErrorBoundary>
      <Confirmation />
      <Toasts />
    </Tooltip.Provider>
  );
}
