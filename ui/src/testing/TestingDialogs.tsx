import { useEffect } from "react";
import { useDocument } from "../document/store";
import { useActions } from "../kit/actions";
import { EffectsDialog } from "./EffectsDialog";
import { showTesting, useTestingDialog } from "./store";
import { TestsSheet } from "./TestsSheet";
import "./testing.css";

const close = () => showTesting(null);

/** The ways to try the open job without changing anything. */
export function TestingDialogs() {
  const job = useDocument((state) => state.job?.name);
  const { shown } = useTestingDialog();
  const isEnabled = () => job !== undefined;
  useActions([
    {
      id: "testing.effects",
      label: "Effect preview…",
      group: "Run",
      needs: "dry_run",
      isEnabled,
      run: () => showTesting("effects"),
    },
    {
      id: "testing.tests",
      label: "Job tests…",
      group: "Run",
      needs: "list_tests",
      isEnabled,
      run: () => showTesting("tests"),
    },
  ]);
  useEffect(() => close, [job]);
  if (job === undefined || shown === null) return null;
  if (shown === "effects") return <EffectsDialog job={job} onClose={close} />;
  return <TestsSheet job={job} startsAtLast={shown === "captured"} onClose={close} />;
}
