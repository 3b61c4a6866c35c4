import { Plus, X } from "lucide-react";
import type { Step } from "../api/generated";
import { connect, remove } from "../document/actions";
import { useProblems } from "../document/analysis";
import { arrowId, arrowsInto } from "../document/graph";
import { useDocument } from "../document/store";
import { Button, IconButton } from "../kit/Button";
import { Menu, MenuItem, MenuLabel } from "../kit/Menu";
import { stepInfo } from "../registry/store";
import { Labelled } from "./fields/Labelled";
import { isWithin } from "./schema";

/** The arrows into a step: the way to draw one by keyboard, and to remove one whose source is missing. */
export function StepInputs({ step }: { step: Step }) {
  const problems = useProblems(step.id).filter((problem) => isWithin(problem, "from") || isWithin(problem, "after"));
  const arrows = arrowsInto(step);
  const full = step.from.length >= (stepInfo(step.type)?.inputs.max ?? Infinity);
  return (
    <Labelled label="Inputs" problems={problems}>
      <div className="chips">
        {arrows.map((arrow) => (
          <span key={arrowId(arrow)} className={arrow.kind === "after" ? "chip dashed" : "chip"}>
            <span className="mono truncate">
              {arrow.kind === "after" && <span className="faint">after </span>}
              {arrow.source}
            </span>
            <IconButton
              small
              icon={X}
              label={`Remove the arrow from ${arrow.source}`}
              onClick={() => remove([], [arrow])}
            />
          </span>
        ))}
        <Menu
          trigger={
            <Button small variant="quiet" icon={Plus}>
              Connect
            </Button>
          }
        >
          <MenuLabel>{full ? "Run after" : "Take rows from"}</MenuLabel>
          <Sources step={step} onlyOrders={full} />
        </Menu>
      </div>
    </Labelled>
  );
}

function Sources({ step, onlyOrders }: { step: Step; onlyOrders: boolean }) {
  const steps = useDocument((state) => state.job?.steps) ?? [];
  const others = steps.filter(({ id }) => id !== step.id && !step.from.includes(id) && !step.after.includes(id));
  if (others.length === 0) return <p className="popover-note faint">There is no other step.</p>;
  return others.map(({ id, type }) => (
    <MenuItem key={id} detail={stepInfo(type)?.label} onSelect={() => connect(id, step.id, onlyOrders)}>
      {id}
    </MenuItem>
  ));
}
