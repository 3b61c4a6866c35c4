import type { JsonValue, Problem } from "../api/generated";

/** The part of JSON Schema that steps use, with Tutti's own keywords. */
export type Schema = {
  type?: string;
  title?: string;
  description?: string;
  default?: JsonValue;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  oneOf?: { const: string; title?: string; description?: string }[];
  enum?: string[];
  minimum?: number;
  "x-widget"?: string;
  /** On key/value pairs: `input` if the keys are the step's inputs. */
  "x-key-widget"?: string;
  /** On key/value pairs: `column` if the values are columns of the step's inputs. */
  "x-value-widget"?: string;
  /** On a list of columns: the three lists named here are edited as one grid, with any other list of columns. */
  "x-roles"?: string[];
  /** It has a use only while each of these siblings has one of these values. */
  "x-when"?: Record<string, JsonValue[]>;
  /** On an object: exactly one of these keys is given. */
  "x-one-of"?: string[];
  /** Beside `x-one-of`: the keys that go with only some of those. */
  "x-with"?: Record<string, string[]>;
  /** It is about the step's timeout, which is shown before it. */
  "x-timeout"?: boolean;
  /** On a list of the steps that follow: the path that they lie on. */
  "x-path"?: "success" | "failure" | "true" | "false";
  /** On an object: the sibling whose value says which of `x-variants` is its schema. */
  "x-chosen-by"?: string;
  "x-variants"?: Record<string, Schema>;
  /** On a list: an empty one differs from none, and this is what it means. */
  "x-empty"?: string;
  "x-advanced"?: boolean;
  "x-needs-input"?: boolean;
  /** What it means to leave it empty, in words. */
  "x-unset"?: string;
  /** A value that it could have. It is never shown in the field, where it would pass for the default. */
  "x-example"?: string;
  /** The kinds of connection that it has a use on. */
  "x-platforms"?: string[];
  /** The sibling whose widget shows it. */
  "x-shown-by"?: string;
  /** On an object: keys of which at most one is set, as one choice. The entry with no key stands for none. */
  "x-modes"?: { key?: string; title?: string; description?: string }[];
};

export type JsonObject = { [key in string]: JsonValue };
/** A setting's value; undefined when it is not set. */
export type Value = JsonValue | undefined;

export function isObject(value: Value): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function textOf(value: Value): string {
  return value === undefined || value === null || typeof value === "object" ? "" : String(value);
}

/** Text that is not (yet) a number is kept as typed, and analysis says what is wrong with it. */
export function fromText({ type }: Schema, text: string): JsonValue {
  if (type === "number" && /^-?(\d+\.?\d*|\.\d+)$/.test(text) && Number.isFinite(Number(text))) return Number(text);
  if (type === "boolean" && (text === "true" || text === "false")) return text === "true";
  const isNumber = Number.isFinite(Number(text)) && String(Number(text)) === text;
  return isNumber && (type === "integer" || type === "number") ? Number(text) : text;
}

export function optionsOf(schema: Schema): Schema["oneOf"] {
  return schema.oneOf ?? schema.enum?.map((value) => ({ const: value }));
}

/** As the back end compares choices and parameters: `OneHotEncoder` is `one_hot_encoder`. */
export function isAlike(one: string, other: string): boolean {
  const plain = (name: string) => name.replaceAll("_", "").toLowerCase();
  return plain(one) === plain(other);
}

/** What an empty field says. */
export function unsetText(schema: Schema, required: boolean | undefined): string {
  return schema["x-unset"] ?? (textOf(schema.default) || (required ? "" : "None"));
}

export function chosenOption(schema: Schema, value: Value) {
  return optionsOf(schema)?.find((option) => isAlike(option.const, textOf(value ?? schema.default)));
}

/** To the back end, one text alone counts as a list of texts. */
export function asListed({ items }: Schema, value: Value): Value {
  return items?.type === "string" && textOf(value) ? [textOf(value)] : value;
}

/** Whether a widget can show the value without losing any of it. A hand-written job may hold anything. */
export function fits(schema: Schema, value: Value): boolean {
  if (value === undefined || value === null) return true;
  switch (schema.type) {
    case "array":
      return Array.isArray(value) && value.every((item) => fits(schema.items ?? {}, item));
    case "object":
      return isObject(value) && (!!schema.properties || Object.values(value).every((item) => fits({}, item)));
    case "boolean":
      return typeof value === "boolean";
    default:
      return typeof value !== "object";
  }
}

export const isEmptyList = (value: Value) => Array.isArray(value) && value.length === 0;

/** Sets one key in place, or drops it when the value is empty. */
export function withValue(object: JsonObject, key: string, value: Value): JsonObject {
  const empty =
    value === undefined || value === "" || (typeof value === "object" && Object.keys(value ?? {}).length === 0);
  return empty
    ? Object.fromEntries(Object.entries(object).filter(([other]) => other !== key))
    : { ...object, [key]: value };
}

/** A new entry of a list, with the first choice made wherever one is required. */
export function newItem(schema: Schema): JsonValue {
  if (schema.type !== "object") return "";
  const choices = (schema.required ?? []).flatMap((key) => {
    const property = schema.properties?.[key] ?? {};
    const first = property.default ?? optionsOf(property)?.[0]?.const;
    return first === undefined ? [] : [[key, first]];
  });
  return Object.fromEntries(choices);
}

export const childPath = (path: string, key: string) => (path ? `${path}.${key}` : key);

/** Whether a problem is about the setting at `path` or a part of it. */
export function isWithin({ setting }: Pick<Problem, "setting">, path: string): boolean {
  return path === "" || setting === path || !!setting?.startsWith(`${path}.`) || !!setting?.startsWith(`${path}[`);
}

/** The keys of a step's settings that have a widget. */
export function keysWithWidget(schema: Value, widget: string): string[] {
  const properties = Object.entries((schema as Schema | undefined)?.properties ?? {});
  return properties.filter(([, property]) => property["x-widget"] === widget).map(([key]) => key);
}

/** The texts of the settings that have a widget, at any depth. */
export function valuesWithWidget(schema: Schema, value: Value, widget: string): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesWithWidget(schema.items ?? {}, item, widget));
  if (!isObject(value)) return schema["x-widget"] === widget && textOf(value) ? [textOf(value)] : [];
  return Object.entries(schema.properties ?? {}).flatMap(([key, part]) => valuesWithWidget(part, value[key], widget));
}
