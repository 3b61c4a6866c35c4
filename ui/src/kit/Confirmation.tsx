import { useState } from "react";
import { Button } from "./Button";
import { Checkbox } from "./Checkbox";
import { Dialog } from "./Dialog";
import { answerConfirmation, useNotices } from "./notices";

export function Confirmation() {
  const open = useNotices((state) => state.confirmation);
  const [unticked, setUnticked] = useState<typeof open>(null);
  if (!open) return null;
  const isTicked = unticked !== open;

  return (
    <Dialog title={open.title} description={open.description} onClose={() => answerConfirmation(false)}>
      {open.option && (
        <Checkbox checked={isTicked} onChange={(isOn) => setUnticked(isOn ? null : open)}>
          {open.option}
        </Checkbox>
      )}
      <div className="dialog-actions">
        <Button onClick={() => answerConfirmation(false)}>Cancel</Button>
        <Button variant={open.isHarmless ? "primary" : "danger"} onClick={() => answerConfirmation(true, isTicked)}>
          {open.action}
        </Button>
      </div>
    </Dialog>
  );
}
