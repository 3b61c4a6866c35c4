import { Send, Square } from "lucide-react";
import { useMay } from "../api/access";
import { call, cancellable } from "../api/call";
import { stepInfo } from "../api/registry";
import { upTo } from "../document/graph";
import { type JsonObject, type Schema, textOf } from "../document/schema";
import { currentJob } from "../document/store";
import { Button } from "../kit/Button";
import { isEqual } from "../kit/equality";
import { humanize } from "../kit/format";
import { Notice } from "../kit/Notice";
import { ProblemList } from "../kit/ProblemList";
import { TextInput } from "../kit/TextInput";
import { useRequest } from "../kit/useRequest";
import { type FieldProps, useSetSetting, useStep } from "./context";
import { ReplyTree } from "./ReplyTree";
import { useTextProps } from "./scalars";

const PAGING = "paging";
const PAGING_CURE = "Accept the suggestion, or choose the paging “None” if these rows are all that you want.";

/** The path of a reply's rows, and a look at the first reply. A request may cost money, so only a click sends one. */
export function ReplyRowsField(props: FieldProps) {
  const { id, settings } = useStep();
  const mayAsk = useMay("first_reply");
  const { data, problems, loading, cancelled, start, cancel } = useRequest(async (signal) => {
    const job = upTo(currentJob(), id);
    return { sent: settings, ...(await cancellable(signal, (token) => call("first_reply", { job, step: id, token }))) };
  });
  const isCurrent = isEqual(data?.sent, settings);
  const typed = textOf(props.value).trim();
  // With no setting, the rows are those that the reply's own shape gives.
  const found = data && data.sent[props.path] === undefined ? data.rows : null;
  const chosen = isCurrent && data?.rows ? data.rows : typed.replace(/\[\*\]$/, "") || found;
  // The back end's cure spells the paging out, which the offer below it does better.
  const problem = data?.problem && (data.paging ? { ...data.problem, cure: PAGING_CURE } : data.problem);
  return (
    <div className="stack">
      <div className="row">
        <TextInput {...useTextProps(props)} className="mono" />
        {mayAsk && (
          <Button icon={loading ? Square : Send} onClick={loading ? cancel : start}>
            {loading ? "Stop request" : "Send request"}
          </Button>
        )}
      </div>
      {data && <ReplyTree reply={data} chosen={chosen} onChoose={(path) => props.onChange(path)} />}
      <div className="stack outcome" role="status" aria-label="Outcome of the request">
        {loading && <Notice busy>Waiting for the reply…</Notice>}
        {cancelled && <p className="field-help">The request was stopped.</p>}
        <ProblemList problems={isCurrent && problem ? [problem] : problems} />
        {data?.paging && isEqual(data.sent[PAGING], settings[PAGING]) && <PagingOffer paging={data.paging} />}
        {isCurrent && data?.is_followed && <Notice>There are further pages, which a run fetches by itself.</Notice>}
        {isCurrent && data && !data.is_followed && !data.problem && <Notice>A run reads only this page.</Notice>}
        {data && !isCurrent && <p className="field-help">The step has changed. Send the request again to check it.</p>}
      </div>
    </div>
  );
}

function PagingOffer({ paging }: { paging: JsonObject }) {
  const set = useSetSetting();
  const parts = (stepInfo(useStep().type)?.schema as Schema | undefined)?.properties?.[PAGING]?.properties;
  return (
    <div className="row paging-offer" role="group" aria-label="Suggested paging">
      <div className="grow">
        <p>Suggested paging</p>
        {Object.entries(paging).map(([key, value]) => (
          <p key={key}>
            <span className="faint">{parts?.[key]?.title ?? humanize(key)}</span> <code>{textOf(value)}</code>
          </p>
        ))}
      </div>
      <Button small variant="primary" onClick={() => set(PAGING, paging)}>
        Accept
      </Button>
    </div>
  );
}
