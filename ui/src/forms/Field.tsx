import { X } from "lucide-react";
import { use } from "react";
import { chosenOption, fits, isWithin, optionsOf, type Schema } from "../document/schema";
import { Button, IconButton } from "../kit/Button";
import { CatalogField } from "./CatalogField";
import { ChangesField, isChangeSource } from "./ChangesField";
import { isNameSet, NamesField, PairsField } from "./collections";
import { ColumnName } from "./ColumnName";
import { type FieldProps, ListWidgets, useProblemsWithin } from "./context";
import { DialectHint } from "./DialectHint";
import { EmptiableList } from "./EmptiableList";
import { JsonArrayField } from "./JsonArrayField";
import { JsonFieldsField } from "./JsonFieldsField";
import { Labelled } from "./Labelled";
import { ListField } from "./ListField";
import { MappingField } from "./MappingField";
import { ObjectFields } from "./ObjectFields";
import { OutputColumns } from "./OutputColumns";
import { PerInputField } from "./PerInputField";
import { ReplyRowsField } from "./ReplyRowsField";
import { RequestPathField } from "./requests";
import {
  BooleanField,
  ChoiceField,
  EnumField,
  InputField,
  JobField,
  MultilineField,
  NumberField,
  PathField,
  ScriptField,
  SqlField,
  TextField,
} from "./scalars";
import { SchemaTables } from "./SchemaTables";
import { SelectedColumns } from "./SelectedColumns";
import { StoreFolderField } from "./StoreFolderField";

import { TopicField } from "./TopicField";
import { isWordList, WordsField } from "./WordsField";

/** Chooses the widget for a setting. This is the one place where a new widget is added. */
export function Control(props: FieldProps) {
  const { schema } = props;
  const widget = schema["x-widget"];
  const Supplied = use(ListWidgets)[widget ?? ""];
  if (!fits(schema, props.value)) return <InvalidValue {...props} />;
  if (schema.type === "array") {
    if (schema["x-empty"] !== undefined) return <EmptiableList {...props} />;
    if (widget === "output_columns") return <OutputColumns {...props} />;
    if (Supplied) return <Supplied {...props} />;
    if (widget === "control_test") return <CatalogField {...props} catalog="control_tests" />;
    if (widget === "metric") return <CatalogField {...props} catalog="metrics" />;
    if (widget === "schema_tables") return <SchemaTables {...props} />;
    if (widget === "selected_columns") return <SelectedColumns {...props} />;
    if (widget === "json_fields") return <JsonFieldsField {...props} />;
    if (isWordList(schema)) return <WordsField {...props} />;
    return isNameSet(schema) ? <NamesField {...props} /> : <ListField {...props} />;
  }
  if (schema.type === "object") {
    if (schema.properties) return <ObjectFields {...props} />;
    if (widget === "mapping" && schema["x-key-widget"] === "input") return <PerInputField {...props} />;
    return widget === "mapping" ? <MappingField {...props} /> : <PairsField {...props} />;
  }
  if (schema.type === "boolean") return <BooleanField {...props} />;
  if (schema.type === "integer" || schema.type === "number") return <NumberField {...props} />;
  if (isChangeSource(props)) return <ChangesField {...props} />;
  if (optionsOf(schema)) return <EnumField {...props} />;
  if (widget === "expression" || widget === "sql" || widget === "native_sql") return <SqlField {...props} />;
  if (widget === "script" || widget === "statements") return <ScriptField {...props} />;
  if (widget === "path" || widget === "folder") return <PathField {...props} />;
  if (widget === "store_folder") return <StoreFolderField {...props} />;
  if (widget === "topic") return <TopicField {...props} />;
  if (widget === "json_array") return <JsonArrayField {...props} />;
  if (widget === "request_path") return <RequestPathField {...props} />;
  if (widget === "reply_rows") return <ReplyRowsField {...props} />;
  if (widget === "job") return <JobField {...props} />;
  if (widget === "input") return <InputField {...props} />;
  if (widget === "multiline") return <MultilineField {...props} />;
  if (widget === "text") return <TextField {...props} />;
  if (widget) return <ChoiceField {...props} />;
  // An entry's name that is free text, rather than a choice, is one that the step gives to a column.
  return props.path.endsWith("].name") ? <ColumnName {...props} /> : <TextField {...props} />;
}

/** The paths inside a setting whose problems its widget shows itself. */
function innerPaths({ schema, value, path }: FieldProps): string[] {
  if (!fits(schema, value)) return [];
  if (schema.properties) return [path];
  if (isNameSet(schema) || isWordList(schema)) return [];
  return Array.isArray(value) ? value.map((_, index) => `${path}[${index}]`) : [];
}

/** An expression or a query, or a list whose entries have one. */
const hasDialect = (schema: Schema) =>
  [schema, schema.items, ...Object.values(schema.items?.properties ?? {})].some((each) =>
    ["expression", "sql"].includes(each?.["x-widget"] ?? ""),
  );

export function Field(props: FieldProps) {
  const { schema, path, label, value, required, onChange } = props;
  const inner = innerPaths(props);
  const problems = useProblemsWithin(path).filter((problem) => !inner.some((part) => isWithin(problem, part)));
  const chosen = chosenOption(schema, value);
  const example = value === undefined && schema["x-example"];
  const remove = schema.properties && !required && value !== undefined && (
    <IconButton small icon={X} label={`Remove ${label}`} onClick={() => onChange(undefined)} />
  );
  return (
    <Labelled
      label={label}
      path={path}
      help={[chosen?.description ?? schema.description, example && `For example: \`${example}\``]
        .filter(Boolean)
        .join(" ")}
      required={required && value === undefined}
      inline={schema.type === "boolean" && fits(schema, value)}
      action={hasDialect(schema) ? <DialectHint /> : remove}
      problems={problems}
    >
      {schema.properties ? (
        <div className={schema["x-variants"] ? "entry card variant" : "entry card"} role="group" aria-label={label}>
          <div className="entry-fields">
            <Control {...props} />
          </div>
        </div>
      ) : (
        <Control {...props} />
      )}
    </Labelled>
  );
}

function InvalidValue({ label, onChange }: FieldProps) {
  return (
    <div className="invalid-value">
      <span className="grow">This setting has a value of the wrong type.</span>
      <Button small aria-label={`Clear ${label}`} onClick={() => onChange(undefined)}>
        Clear
      </Button>
    </div>
  );
}
