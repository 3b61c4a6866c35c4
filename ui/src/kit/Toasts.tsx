import { X } from "lucide-react";
import { create } from "zustand";
import { asApiError } from "../api/call";
import type { Severity } from "../api/generated";
import { IconButton } from "./Button";
import { SeverityIcon } from "./ProblemList";

type Toast = { title: string; detail: string; severity: Severity };

const SHOWN_MS = 10_000;
const useToast = create<{ toast: Toast | null }>(() => ({ toast: null }));
let timer: ReturnType<typeof setTimeout> | undefined;

export function dismissToast() {
  useToast.setState({ toast: null });
}

export function notify(title: string, detail: string, severity: Severity = "note") {
  useToast.setState({ toast: { title, detail, severity } });
  clearTimeout(timer);
  if (severity !== "error") timer = setTimeout(dismissToast, SHOWN_MS);
}

/** Tells of a failure that has no place of its own on the screen. It stays until it is dismissed. */
export function notifyFailure(title: string, error: unknown) {
  const { problems } = asApiError(error);
  const problem = problems.find(({ severity }) => severity === "error") ?? problems[0];
  notify(title, [problem?.cause, problem?.cure].filter(Boolean).join("\n"), "error");
}

export function Toasts() {
  const toast = useToast((state) => state.toast);
  return (
    <div className="toasts" aria-live="polite">
      {toast && (
        <div className="toast" data-tone={toast.severity}>
          <SeverityIcon severity={toast.severity} />
          <div className="grow copyable">
            <h3>{toast.title}</h3>
            {toast.detail.split("\n").map((line, index) => (
              <p key={index}>{line}</p>
            ))}
          </div>
          <IconButton small icon={X} label="Dismiss" onClick={dismissToast} />
        </div>
      )}
    </div>
  );
}
