import { useState } from "react";
import { TextInput } from "../kit/TextInput";

const parse = (text: string) => [...new Set(text.split(",").map((tag) => tag.trim()))].filter(Boolean);

export function JobTags({ tags, onChange }: { tags: string[]; onChange: (tags: string[]) => void }) {
  // A comma just typed is in no tag, so the text is kept here for as long as it agrees with them.
  const [draft, setDraft] = useState("");
  const agrees = JSON.stringify(parse(draft)) === JSON.stringify(tags);
  return (
    <TextInput
      aria-label="Tags"
      placeholder="nightly, finance"
      value={agrees ? draft : tags.join(", ")}
      onChange={(text) => {
        setDraft(text);
        onChange(parse(text));
      }}
    />
  );
}
