import { Link } from "lucide-react";
import { useState } from "react";
import { asApiError } from "../api/call";
import type { Problem } from "../api/generated";
import { Button } from "./Button";
import { ProblemList } from "./ProblemList";
import { TextInput } from "./TextInput";

/** A URL is taken apart into the form, and then forgotten, since it may hold a password. */
export function useUrl<T>(takeApart: (url: string) => Promise<T>) {
  const [text, setText] = useState("");
  const [problems, setProblems] = useState<Problem[]>([]);
  const type = (typed: string, found: Problem[] = []) => {
    setText(typed);
    setProblems(found);
  };
  /** Gives nothing if the URL is refused. */
  const fill = async (url = text): Promise<T | undefined> => {
    try {
      const form = await takeApart(url.trim());
      type("");
      return form;
    } catch (error) {
      type(url, asApiError(error).problems);
      return undefined;
    }
  };
  return { text, problems, isWaiting: text.trim() !== "", type, fill };
}

type Props = { label: string; placeholder: string; url: ReturnType<typeof useUrl<unknown>> };

export function UrlBox({ label, placeholder, url }: Props) {
  return (
    <div className="stack">
      <div className="row">
        <div className="adorned start grow">
          <Link />
          <TextInput
            aria-label={label}
            aria-invalid={url.problems.length > 0}
            placeholder={placeholder}
            value={url.text}
            onChange={(text) => url.type(text)}
            onPaste={(event) => {
              // Into a box with text, a paste is a correction.
              if (url.text) return;
              event.preventDefault();
              void url.fill(event.clipboardData.getData("text"));
            }}
            onKeyDown={(event) => {
              if (event.key !== "Enter") return;
              event.preventDefault();
              if (url.isWaiting) void url.fill();
            }}
            // Filled in later, it would replace what is typed next. A button fills it in itself.
            onBlur={({ relatedTarget }) => {
              if (url.isWaiting && relatedTarget?.matches("input, select, textarea")) void url.fill();
            }}
          />
        </div>
        <Button disabled={!url.isWaiting} onClick={() => url.fill()}>
          Fill in
        </Button>
      </div>
      <ProblemList problems={url.problems} />
    </div>
  );
}
