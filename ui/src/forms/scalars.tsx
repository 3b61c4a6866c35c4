// The widgets for a single value.
import * as Switch from "@radix-ui/react-switch";
import { SquareFunction } from "lucide-react";
import { useState } from "react";
import type { Purpose } from "../api/connections";
import { useLoad } from "../api/useReply";
import { chosenOption, fromText, optionsOf, textOf, unsetText } from "../document/schema";
import { openSubJob } from "../execution/subJobs";
import { Button, IconButton } from "../kit/Button";
import { Combobox } from "../kit/Combobox";
import { humanize } from "../kit/format";
import { PathInput } from "../kit/PathInput";
import { Select } from "../kit/Select";
import { TextInput } from "../kit/TextInput";
import { showDialog } from "../shell/dialogs";
import { SqlEditor } from "../sql/SqlEditor";
import { type FieldProps, useChoices, useProblemsWithin, useStep } from "./context";

export function useTextProps({ schema, path, label, value, required, onChange }: FieldProps) {
  const problems = useProblemsWithin(path);
  return {
    "aria-label": label,
    "aria-invalid": problems.some(({ severity }) => severity === "error"),
    placeholder: unsetText(schema, required),
    value: textOf(value),
    onChange: (text: string) => onChange(text, path),
  };
}

export function TextField(props: FieldProps) {
  return <TextInput {...useTextProps(props)} />;
}

export function MultilineField(props: FieldProps) {
  const { onChange, ...text } = useTextProps(props);
  return (
    <textarea
      {...text}
      className="input mono multiline"
      spellCheck={false}
      autoCorrect="off"
      autoCapitalize="off"
      rows={4}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}

export function NumberField(props: FieldProps) {
  const { schema, path, value, onChange } = props;
  const input = useTextProps(props);
  // On the way to 1.05, the text 1.0 must not turn into 1.
  const [typed, setTyped] = useState("");
  return (
    <TextInput
      {...input}
      value={fromText(schema, typed) === value ? typed : input.value}
      inputMode={schema.type === "number" ? "decimal" : "numeric"}
      onChange={(text) => {
        setTyped(text);
        onChange(fromText(schema, text), path);
      }}
    />
  );
}

export function PathField(props: FieldProps) {
  return <PathInput {...useTextProps(props)} kind={props.schema["x-widget"] === "folder" ? "folder" : "file"} />;
}

/** The widgets that choose a connection, and what a new one may be there. */
const PURPOSES: Record<string, Purpose> = {
  connection: "database",
  host: "host",
  store: "store",
  any_connection: "any",
  web_connection: "web",
};

export function ChoiceField(props: FieldProps) {
  const widget = props.schema["x-widget"] ?? "";
  const purpose = PURPOSES[widget];
  const newConnection = {
    label: "New connection…",
    onSelect: () => showDialog("connection", { action: "new", purpose, onSaved: (name) => props.onChange(name) }),
  };
  return (
    <Combobox
      {...useTextProps(props)}
      className="mono"
      load={useChoices(widget, props.path)}
      create={purpose && newConnection}
    />
  );
}

export function JobField(props: FieldProps) {
  const [{ id }, job] = [useStep(), textOf(props.value)];
  return (
    <div className="row">
      <div className="grow">
        <ChoiceField {...props} />
      </div>
      <Button aria-label={`Open ${job || "the job"}`} disabled={!job} onClick={() => openSubJob(id, job)}>
        Open
      </Button>
    </div>
  );
}

export function SqlField({ schema, path, label, value, required, onChange }: FieldProps) {
  const widget = schema["x-widget"] ?? "expression";
  const build = (
    <IconButton
      small
      icon={SquareFunction}
      label="Open in the expression builder"
      onClick={() => showDialog("expressionBuilder", path)}
    />
  );
  return (
    <SqlEditor
      label={label}
      placeholder={unsetText(schema, required)}
      tall={widget === "sql"}
      value={textOf(value)}
      problems={useProblemsWithin(path)}
      load={useChoices(widget, path)}
      tool={widget === "expression" ? build : undefined}
      onChange={(text) => onChange(text, path)}
    />
  );
}

/** Text that is sent as it is typed, so that only variables are offered. */
export function ScriptField({ schema, path, label, value, required, onChange }: FieldProps) {
  const language = schema["x-widget"] === "script" ? "script" : "statements";
  return (
    <SqlEditor
      tall
      label={label}
      language={language}
      placeholder={unsetText(schema, required)}
      value={textOf(value)}
      problems={useProblemsWithin(path)}
      load={useChoices(language, path)}
      onChange={(text) => onChange(text, path)}
    />
  );
}

export function EnumField({ schema, label, value, required, onChange }: FieldProps) {
  const options = (optionsOf(schema) ?? []).map((option) => ({
    value: option.const,
    label: option.title ?? (schema.oneOf ? humanize(option.const) : option.const),
  }));
  const fallback = textOf(schema.default);
  const unset = fallback || required ? [] : [{ value: "", label: `${unsetText(schema, false)} (default)` }];
  const chosen = chosenOption(schema, value)?.const ?? (textOf(value) || fallback);
  return <Select aria-label={label} value={chosen} options={[...unset, ...options]} onChange={onChange} />;
}

export function InputField({ path, label, value, onChange }: FieldProps) {
  const { data = [] } = useLoad(JSON.stringify(useStep().from), useChoices("input", path));
  return <Select aria-label={label} value={textOf(value)} options={data} onChange={onChange} />;
}

export function BooleanField({ schema, label, value, required, onChange }: FieldProps) {
  // With no default, "not set" is a third state: the step works it out.
  if (typeof schema.default !== "boolean" && !required) {
    const options = [
      { value: "", label: `${unsetText(schema, false)} (default)` },
      { value: "true", label: "Yes" },
      { value: "false", label: "No" },
    ];
    return (
      <Select
        aria-label={label}
        value={textOf(value)}
        options={options}
        onChange={(text) => onChange(text ? text === "true" : undefined)}
      />
    );
  }
  return (
    <Switch.Root
      className="switch"
      aria-label={label}
      checked={(value ?? schema.default) === true}
      onCheckedChange={(on) => onChange(on === schema.default ? undefined : on)}
    >
      <Switch.Thumb />
    </Switch.Root>
  );
}
