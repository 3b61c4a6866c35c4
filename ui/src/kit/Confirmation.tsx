import { create } from "zustand";
import { Button } from "./Button";
import { Dialog } from "./Dialog";

type Question = { title: string; description: string; action: string; isHarmless?: boolean };

const useQuestion = create<{ open: (Question & { resolve: (yes: boolean) => void }) | null }>(() => ({ open: null }));

/** Asks before something that cannot be undone. */
export function confirmAction(question: Question): Promise<boolean> {
  useQuestion.getState().open?.resolve(false);
  return new Promise((resolve) => useQuestion.setState({ open: { ...question, resolve } }));
}

export function dismissConfirmation() {
  useQuestion.getState().open?.resolve(false);
  useQuestion.setState({ open: null });
}

export function Confirmation() {
  const open = useQuestion((state) => state.open);
  if (!open) return null;
  const answer = (yes: boolean) => {
    useQuestion.setState({ open: null });
    open.resolve(yes);
  };
  return (
    <Dialog title={open.title} description={open.description} onClose={() => answer(false)}>
      <div className="dialog-actions">
        <Button onClick={() => answer(false)}>Cancel</Button>
        <Button variant={open.isHarmless ? "primary" : "danger"} onClick={() => answer(true)}>
          {open.action}
        </Button>
      </div>
    </Dialog>
  );
}
