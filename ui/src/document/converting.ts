// SQL that the back end turns into steps of the open job.
import { asApiError, call, cancellable } from "../api/call";
import type { ConvertedSql, Job, Step } from "../api/generated";
import { counted } from "../kit/format";
import { notify } from "../kit/notices";
import { closeDialog, showDialog } from "../shell/dialogs";
import { rewrite } from "./actions";
import { placeAround, placeInstead } from "./arrange";
import { dialectLabel } from "./dialects";
import type { Point } from "./layout";
import { edit, select, trackOpenJob } from "./store";

/** A quicker answer needs no dialog. */
const PATIENCE_MS = 400;
const REPORT_HELP = "Check each warning. The notes say which parts were kept as SQL.";

const LEAD = /^(?:[\s(;]|--[^\n]*|\/\*[^]*?\*\/)*/;
const FIRST_WORD =
  /^(?:select|with|from|values|create|insert|merge|update|delete|truncate|drop|alter|begin|start|set|use|copy|pivot|unpivot)\b(?!\s*:)/i;

/** Only tells SQL from the other things that are pasted. A word before a colon is a key of a job file. */
export const isSql = (text: string) => FIRST_WORD.test(text.replace(LEAD, ""));

export const isSqlQuery = (step: Step | undefined) => step?.type === "SQL_QUERY" || step?.type === "SQLQUERY";

type Converted = ConvertedSql & { hadDialect: boolean };

type Conversion = {
  send: (job: Job, token: string) => Promise<ConvertedSql>;
  place: (job: Job, steps: string[]) => Job;
  /** The title of a refusal. */
  failure: string;
};

/** Takes the steps as one edit, selects them and shows the report. Tells whether there are any. */
async function convert({ send, place, failure }: Conversion): Promise<boolean> {
  const [stop, stillOpen] = [new AbortController(), trackOpenJob()];
  const cancelled = new Promise<undefined>((resolve) => (stop.signal.onabort = () => resolve(undefined)));
  let timer: ReturnType<typeof setTimeout> | undefined;
  // The last reply is taken only if the job has not changed meanwhile.
  const replies: { last?: Converted; taken?: Converted } = {};

  const derive = async (job: Job) => {
    if (stop.signal.aborted) return undefined;
    timer ??= setTimeout(() => showDialog("converting", { cancel: () => stop.abort() }), PATIENCE_MS);
    const reply = await Promise.race([cancelled, cancellable(stop.signal, (token) => send(job, token))]);
    replies.last = reply && { ...reply, hadDialect: job.dialect !== undefined };
    return reply && (reply.steps.length > 0 ? place(reply.job, reply.steps) : job);
  };
  try {
    await rewrite(derive, (change) => {
      const taken = (replies.taken = replies.last);
      if (!taken?.steps.length) return;
      edit(change);
      select({ steps: taken.steps });
    });
  } catch (error) {
    const { problems } = asApiError(error);
    if (stillOpen()) showDialog("sqlReport", { title: failure, description: "The job was not changed.", problems });
  } finally {
    clearTimeout(timer);
    closeDialog("converting");
  }
  if (!replies.taken) return false;

  const { job, steps, report, hadDialect } = replies.taken;
  const title = steps.length > 0 ? `The SQL became ${counted(steps.length, "step")}` : "No step was made";
  const dialect = !hadDialect && job.dialect && `The job's SQL dialect is now ${dialectLabel(job.dialect)}.`;
  if (report.length > 0) {
    const description = [dialect, REPORT_HELP].filter(Boolean).join(" ");
    showDialog("sqlReport", { title, description, problems: report });
  } else if (steps.length === 0) notify(title, "The job was not changed.");
  else if (dialect) notify(title, dialect);
  return steps.length > 0;
}

export function pasteSql(sql: string, middle: Point): Promise<boolean> {
  return convert({
    send: (job, token) => call("paste_sql", { job, sql, token }),
    place: (job, steps) => placeAround(job, steps, middle),
    failure: "The SQL was not added",
  });
}

export function turnIntoSteps(step: string): Promise<boolean> {
  return convert({
    send: (job, token) => call("turn_into_steps", { job, step, token }),
    place: (job, steps) => placeInstead(job, steps, step),
    failure: `${step} was not turned into steps`,
  });
}
