// What any code may tell or ask the user, whatever is on screen.
import { create } from "zustand";
import { asApiError } from "../api/call";
import { isDesktop, type PathKind, pickPath } from "../api/desktop";
import type { Severity } from "../api/generated";

type Toast = { title: string; detail: string; severity: Severity; isOutage?: boolean };
type Question = { title: string; description: string; action: string; isHarmless?: boolean };
type Answer = { yes: boolean; isTicked: boolean };
type PathQuestion = {
  kind: PathKind;
  title: string;
  description: string;
  action: string;
  /** Says what went wrong if `onPath` fails. */
  failure: string;
  /** The name to offer for a new file. */
  name?: string;
  onPath: (path: string) => Promise<unknown>;
};

type Notices = {
  toast: Toast | null;
  confirmation: (Question & { option?: string; resolve: (answer: Answer) => void }) | null;
  pathQuestion: PathQuestion | null;
};

const SHOWN_MS = 10_000;

export const useNotices = create<Notices>(() => ({ toast: null, confirmation: null, pathQuestion: null }));

let timer: ReturnType<typeof setTimeout> | undefined;

export function dismissToast() {
  useNotices.setState({ toast: null });
}

export function notify(title: string, detail: string, severity: Severity = "note") {
  useNotices.setState({ toast: { title, detail, severity } });
  clearTimeout(timer);
  if (severity !== "error") timer = setTimeout(dismissToast, SHOWN_MS);
}

/** Tells of a failure that has no place of its own on the screen. It stays until it is dismissed. */
export function notifyFailure(title: string, error: unknown) {
  const { code, problems } = asApiError(error);
  const problem = problems.find(({ severity }) => severity === "error") ?? problems[0];
  notify(title, [problem?.cause, problem?.cure].filter(Boolean).join("\n"), "error");
  if (code === "unreachable") useNotices.setState(({ toast }) => ({ toast: toast && { ...toast, isOutage: true } }));
}

/** Once the back end answers again. */
export function dismissOutage() {
  useNotices.setState(({ toast }) => ({ toast: toast?.isOutage ? null : toast }));
}

export function answerConfirmation(yes: boolean, isTicked = false) {
  useNotices.getState().confirmation?.resolve({ yes, isTicked });
  useNotices.setState({ confirmation: null });
}

/** As `confirmAction`, with a box that is ticked at first. */
export function confirmWithOption(question: Question, option: string | undefined): Promise<Answer> {
  answerConfirmation(false);
  return new Promise((resolve) => useNotices.setState({ confirmation: { ...question, option, resolve } }));
}

/** Asks before something that cannot be undone. */
export const confirmAction = (question: Question) => confirmWithOption(question, undefined).then(({ yes }) => yes);

/** Asks with the system's dialog. A browser has none that gives a path, so there it is typed. */
export function askForPath(question: PathQuestion) {
  if (!isDesktop) return useNotices.setState({ pathQuestion: question });
  const { kind, title, name, failure, onPath } = question;
  pickPath(kind, true, { title, name })
    .then((path) => path !== null && onPath(path))
    .catch((error: unknown) => notifyFailure(failure, error));
}

export const closePathQuestion = () => useNotices.setState({ pathQuestion: null });
