// Steps that send requests to a web API, set up from a URL or a curl command. Only a connection gets its secrets.
import { call } from "../api/call";
import type { ConnectionForm, Step } from "../api/generated";
import { currentStepTypes } from "../api/registry";
import { showDialog } from "../shell/dialogs";
import { blankStep, type StepFactory } from "./adding";
import { findStep, updateStep } from "./graph";
import { type JsonObject, keysWithWidget, withValue } from "./schema";
import { amend, currentJob, edit, trackOpenJob, useDocument } from "./store";

/** A pasted request says all of these, so none of an earlier one may stay. */
const REQUEST_KEYS = ["connection", "path", "query", "method", "headers", "body"];

export const isRequest = (text: string) => /^\s*(?:(?:\$ )?curl(?:\.exe)?\s|https?:\/\/)/i.test(text);

async function read(text: string) {
  const { settings, connection } = await call("read_request", { url: text });
  return { settings: settings as JsonObject, connection };
}

function withRequest(step: Step, request: JsonObject): Step {
  const others = REQUEST_KEYS.reduce((now, key) => withValue(now, key, undefined), step.settings);
  return { ...step, settings: { ...request, ...others } };
}

function stepWith(request: JsonObject): StepFactory {
  return async (job) => {
    const info = currentStepTypes().find(({ schema }) => keysWithWidget(schema, "request_path").length > 0);
    const step = info && (await blankStep(info.type)(job));
    return step && withRequest(step, request);
  };
}

export const requestStep = (connection: string) => stepWith({ connection });

/** Once the connection is saved, the step names it, as a part of the paste. */
function offerConnection(id: string, form: ConnectionForm, text: string) {
  const [stillOpen, { past }] = [trackOpenJob(), useDocument.getState()];
  const use = async (connection: string) => {
    // The saved URL may have taken over the start of the path.
    const again = await read(text).catch(() => undefined);
    const own = again?.settings.connection === connection ? again.settings : { connection };
    if (!stillOpen()) return;
    const apply = useDocument.getState().past === past ? amend : edit;
    apply((job) => updateStep(job, id, (step) => ({ ...step, settings: { connection, ...step.settings, ...own } })));
  };
  showDialog("connection", { action: "new", purpose: "web", form, onSaved: use });
}

/** Replaces a step's request, as one edit. */
export async function pasteRequest(id: string, text: string) {
  const stillOpen = trackOpenJob();
  const { settings, connection } = await read(text);
  if (!stillOpen() || !findStep(currentJob(), id)) return;
  edit((job) => updateStep(job, id, (step) => withRequest(step, settings)));
  if (connection) offerConnection(id, connection, text);
}

/** `place` puts the step on the canvas, and gives its id. */
export async function addPastedRequest(text: string, place: (make: StepFactory) => Promise<string | undefined>) {
  const stillOpen = trackOpenJob();
  const { settings, connection } = await read(text);
  const id = stillOpen() ? await place(stepWith(settings)) : undefined;
  if (id !== undefined && connection) offerConnection(id, connection, text);
}
