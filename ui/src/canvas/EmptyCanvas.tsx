import { MousePointerClick } from "lucide-react";
import { useMay } from "../api/access";
import { useDocument } from "../document/store";
import { Button } from "../kit/Button";
import { EmptyState } from "../kit/EmptyState";
import { COMMANDS } from "./commands";

/** Says how to begin, and then how to go on from the first step. */
export function EmptyCanvas() {
  const steps = useDocument(({ job }) => Math.min(job?.steps.length ?? 0, 2));
  const hasNotes = useDocument(({ job }) => !!job?.notes?.length);
  if (!useMay("save_job")) return null;
  if (steps === 1) {
    return (
      <p className="canvas-tip">To add the next step, drag from the dot on the right of this step into empty space.</p>
    );
  }
  if (steps > 0 || hasNotes) return null;
  const actions = (
    <div className="row">
      <Button variant="primary" icon={COMMANDS.addStep.icon} onClick={() => COMMANDS.addStep.run()}>
        Choose a step
      </Button>
      <Button icon={COMMANDS.addFile.icon} onClick={() => COMMANDS.addFile.run()}>
        Read a data file
      </Button>
    </div>
  );
  return (
    <div className="canvas-hint">
      <EmptyState icon={MousePointerClick} title="Drag a step here to begin" action={actions}>
        Start with one that reads data. You can also drop a data file here, or a table from Connections, or paste steps
        from another job, SQL, or a web API's URL.
      </EmptyState>
    </div>
  );
}
