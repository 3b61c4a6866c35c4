// The two places in a form that take a whole request.
import { useMay } from "../api/access";
import { isRequest, pasteRequest } from "../document/requests";
import { notifyFailure } from "../kit/notices";
import { TextInput } from "../kit/TextInput";
import { UrlBox, useUrl } from "../kit/UrlBox";
import { type FieldProps, useStep } from "./context";
import { Labelled } from "./Labelled";
import { useTextProps } from "./scalars";

const LABEL = "Paste a URL or a curl command";

export function PastedRequest() {
  const { id } = useStep();
  const url = useUrl((text) => pasteRequest(id, text));
  if (!useMay("save_job")) return null;
  return (
    <Labelled label={LABEL} help="It fills in the settings below. Tokens and keys go to a new connection.">
      <UrlBox label={LABEL} placeholder="https://… or curl …" url={url} />
    </Labelled>
  );
}

/** A whole request may hold secrets, so it is taken apart and never becomes the path, even if it is refused. */
export function RequestPathField(props: FieldProps) {
  const { id } = useStep();
  const take = (event: { preventDefault: () => void }, text: string) => {
    if (!isRequest(text)) return;
    event.preventDefault();
    pasteRequest(id, text).catch((error: unknown) => notifyFailure("Nothing was pasted", error));
  };
  return (
    <TextInput
      {...useTextProps(props)}
      className="mono"
      onPaste={(event) => take(event, event.clipboardData.getData("text"))}
      onDrop={(event) => take(event, event.dataTransfer.getData("text"))}
    />
  );
}
