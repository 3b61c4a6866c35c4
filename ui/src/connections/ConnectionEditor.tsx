import { PlugZap } from "lucide-react";
import { type SubmitEvent, useState } from "react";
import { asApiError, call, cancellable } from "../api/call";
import { freeName, isWebApi, KINDS_FOR, nameOfServer, useConnections } from "../api/connections";
import type { ConnectionDraft, ConnectionForm, Problem } from "../api/generated";
import { useEnvironments } from "../api/project";
import { useLoad } from "../api/useReply";
import { Labelled } from "../forms/Labelled";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Notice } from "../kit/Notice";
import { ProblemList } from "../kit/ProblemList";
import { TextInput } from "../kit/TextInput";
import { UrlBox, useUrl } from "../kit/UrlBox";
import type { EditedConnection, NewConnection } from "../shell/dialogs";
import { saveConnection } from "./actions";
import { ConnectionFields, type Values } from "./ConnectionFields";
import { HostKeyNotice } from "./HostKeyNotice";
import { KindPicker } from "./KindPicker";
import "./connections.css";

type Props = { subject: NewConnection | EditedConnection; onClose: () => void };

const nameFor = (form: Pick<ConnectionForm, "kind" | "values">) =>
  freeName(isWebApi(form) ? nameOfServer(form.values.url ?? "") : form.kind);

/** A host's key comes first, and is the answer unless it is trusted and more was asked. */
async function testDraft(draft: ConnectionDraft, hasKey: boolean, onlyKey: boolean, signal: AbortSignal) {
  const key = hasKey ? await cancellable(signal, (token) => call("draft_host_key", { draft, token })) : null;
  if (key && (onlyKey || key.verdict !== "known")) return key;
  signal.throwIfAborted();
  return cancellable(signal, (token) => call("try_connection", { draft, token }));
}

export function ConnectionEditor({ subject, onClose }: Props) {
  const stored = subject.action === "edit" ? subject : undefined;
  const offered = subject.action === "new" ? subject : undefined;
  const first = stored?.form ?? offered?.form;
  const kinds = useConnections().kinds.filter(KINDS_FOR[offered?.purpose ?? "any"]);
  const [kind, setKind] = useState(first?.kind ?? kinds[0]?.kind ?? "");
  // Each kind keeps its own values, so that a look at another loses nothing.
  const [forms, setForms] = useState<Record<string, Values>>(first ? { [kind]: first.values } : {});
  const [typedName, setTypedName] = useState(stored?.name);
  const [tests, setTests] = useState({ count: 0, shown: false, onlyKey: false });
  const [refusal, setRefusal] = useState<Problem[]>([]);
  const environment = useEnvironments().current;
  const [saving, setSaving] = useState(false);

  const scope = environment === null ? "" : ` It is saved for the environment ${environment} alone.`;
  const lead = offered?.form
    ? "The request needs a connection to its server. Its secrets are kept here, and not in the job."
    : "Paste a URL, or choose a kind of connection and fill in its form.";
  const info = kinds.find((each) => each.kind === kind);
  const values = forms[kind] ?? {};
  const name = typedName ?? nameFor({ kind, values });
  const draft: ConnectionDraft = { name: name.trim(), kind, values, original: stored?.name ?? null };
  const keyField = info?.fields.find(({ widget }) => widget === "host_key")?.key;
  const test = useLoad(tests.shown ? String(tests.count) : null, (signal) =>
    testDraft(draft, keyField !== undefined, tests.onlyKey, signal),
  );
  const tested = tests.shown && !test.loading;
  const hostKey = tested ? test.data : null;
  const problems = tested ? (test.error?.problems ?? []) : refusal;

  /** An outcome is about the form as it was, so any change withdraws it, and cancels a test. */
  const withdraw = () => {
    setTests((now) => ({ ...now, shown: false }));
    setRefusal([]);
  };
  const startTest = async (onlyKey: boolean) => {
    if (url.isWaiting && !(await url.fill())) return;
    setRefusal([]);
    setTests({ count: tests.count + 1, shown: true, onlyKey });
  };
  const change = (form: Pick<ConnectionForm, "kind" | "values">) => {
    withdraw();
    setKind(form.kind);
    setForms((now) => ({ ...now, [form.kind]: form.values }));
  };
  const url = useUrl(async (text) => {
    const form = await call("parse_connection_url", { url: text });
    if (!kinds.some((each) => each.kind === form.kind)) throw new Error("That kind of connection cannot be used here.");
    change(form);
    return form;
  });
  /** With what a URL that is still in its box says. */
  const currentDraft = async (): Promise<ConnectionDraft | undefined> => {
    if (!url.isWaiting) return draft;
    const form = await url.fill();
    return form && { ...draft, name: (typedName ?? nameFor(form)).trim(), kind: form.kind, values: form.values };
  };
  const submit = async (event: SubmitEvent) => {
    event.preventDefault();
    withdraw();
    const saved = await currentDraft();
    if (!saved) return;
    setSaving(true);
    try {
      await saveConnection(saved);
      onClose();
      offered?.onSaved?.(saved.name);
    } catch (error) {
      setRefusal(asApiError(error).problems);
      setSaving(false);
    }
  };

  return (
    <Dialog wide title={stored ? `Edit ${stored.name}` : "New connection"} description={lead + scope} onClose={onClose}>
      <form onSubmit={submit}>
        <div className="dialog-body">
          {!offered?.form && (
            <>
              <UrlBox label="URL" placeholder={`Paste a URL${info ? `, such as ${info.example}` : ""}`} url={url} />
              <KindPicker
                kinds={kinds}
                value={kind}
                onChange={(next) => change({ kind: next, values: forms[next] ?? {} })}
              />
            </>
          )}
          <ConnectionFields
            key={kind}
            fields={info?.fields ?? []}
            values={values}
            hasSecret={stored?.form.has_secret ?? false}
            problems={problems}
            onChange={(next) => change({ kind, values: next })}
            onFetchKey={() => startTest(true)}
          >
            <Labelled
              label="Name"
              help={
                stored
                  ? "If you rename the connection, the jobs that use it are updated."
                  : "Jobs refer to the connection by this name."
              }
            >
              <TextInput className="mono" aria-label="Connection name" value={name} onChange={setTypedName} />
            </Labelled>
          </ConnectionFields>
        </div>
        <div className="dialog-outcome" role="status" aria-label="Outcome">
          {test.loading && <Notice busy>Connecting…</Notice>}
          {tested && !test.error && !hostKey && <Notice>The connection works.</Notice>}
          {hostKey && keyField && (
            <HostKeyNotice
              hostKey={hostKey}
              onAccept={() => {
                change({ kind, values: { ...values, [keyField]: hostKey.fingerprint } });
                void startTest(tests.onlyKey);
              }}
            />
          )}
          <ProblemList problems={problems} />
        </div>
        <div className="dialog-actions">
          <Button icon={PlugZap} onClick={() => (test.loading ? withdraw() : startTest(false))}>
            {test.loading ? "Stop test" : "Test"}
          </Button>
          <div className="grow" />
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={saving || !draft.name}>
            {stored ? "Save" : "Add connection"}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
