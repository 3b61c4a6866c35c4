// Messages in the editor's words. The back end names a setting by its key, as a job's file does.
import type { Problem, Suggestion } from "../api/generated";
import { stepInfo } from "../api/registry";
import { humanize } from "../kit/format";
import type { Worded } from "../kit/ProblemList";
import { findStep } from "./graph";
import { partsOf } from "./paths";
import { isObject, optionsOf, type Schema, textOf, type Value } from "./schema";
import { jobIfOpen } from "./store";

/** The keys that every step has, or the job. */
const COMMON: Record<string, string> = { from: "Inputs", after: "Runs after", retry_delay: "Retry delay" };

/** A message gives the command line's way to do something in brackets. */
const FOR_COMMAND_LINE = / \((?:--|tutti )[^)]*\)/g;
/** Users' own text, which is in quotes; words where only a key can stand; and a key that no sentence has by chance. */
const PARTS =
  /"[^"]*"|(?<=\b(?:[Ss]et|Give|under|remove|one of) )\w+(?:(?:, | or | and )\w+)*|(?<![\w$.])[a-z]+(?:_[a-z]+)+\b(?!\()/g;
const VALUES = /^ to (\w+)(?:( or )(\w+))?/;

function schemaOf(id: string | null): Schema {
  const job = jobIfOpen();
  const step = job && id !== null ? findStep(job, id) : undefined;
  return (stepInfo(step?.type ?? "")?.schema ?? {}) as Schema;
}

const propertyOf = ({ properties = {} }: Schema, key: string) =>
  Object.hasOwn(properties, key) ? properties[key] : undefined;

/** At any depth, the nearest first. */
function findProperty(schema: Schema, key: string): Schema | undefined {
  const inner = Object.values(schema.properties ?? {}).map((property) => property.items ?? property);
  return propertyOf(schema, key) ?? inner.map((each) => findProperty(each, key)).find(Boolean);
}

export function schemaAt(schema: Schema, path: string): Schema | undefined {
  const child = (parent: Schema | undefined, key: string) => parent && (parent.items ?? propertyOf(parent, key));
  return partsOf(path).reduce<Schema | undefined>(child, schema);
}

function valueLabel(property: Schema, value: Value): string | undefined {
  const text = textOf(value);
  if (property.type === "boolean") return { true: "Yes", false: "No" }[text];
  const option = optionsOf(property)?.find((each) => each.const === text);
  return option && `“${option.title ?? humanize(option.const)}”`;
}

export function inWords(text: string, schema: Schema): string {
  const plain = text.replace(FOR_COMMAND_LINE, "");
  let [result, copied] = ["", 0];
  for (const { 0: part, index } of plain.matchAll(PARTS)) {
    if (part.startsWith('"') || index < copied) continue;
    let last: Schema | undefined;
    const labelled = part.replace(/\w+/g, (key) => {
      last = findProperty(schema, key);
      const title = last?.title ?? (Object.hasOwn(COMMON, key) ? COMMON[key] : undefined);
      return title ? `“${title}”` : key;
    });
    result += plain.slice(copied, index) + labelled;
    copied = index + part.length;
    const [whole, one, or, other] = VALUES.exec(plain.slice(copied)) ?? [];
    const [first, second] = [one, other].map((value) => last && valueLabel(last, value));
    if (!whole || !first) continue;
    result += ` to ${first}${second ? or + second : ""}`;
    copied += second ? whole.length : ` to ${one}`.length;
  }
  return result + plain.slice(copied);
}

/** `columns[1].expr` as "Columns 2 › Expression". */
export function pathInWords(path: string, schema: Schema): string {
  const words: string[] = [];
  let parent: Schema | undefined = schema;
  for (const key of partsOf(path)) {
    const isIndex: boolean = /^\d+$/.test(key) && words.length > 0;
    const isOwn = words.length === 0 && Object.hasOwn(COMMON, key);
    parent = parent && (isIndex ? parent.items : propertyOf(parent, key));
    if (isIndex) words.push(`${words.pop()} ${Number(key) + 1}`);
    else words.push(parent?.title ?? (isOwn ? COMMON[key]! : words.length === 0 ? humanize(key) : key));
  }
  return words.join(" › ");
}

export function worded({ step, setting, cause, cure }: Problem): Worded {
  const schema = schemaOf(step);
  const place = [step, setting && pathInWords(setting, schema)].filter(Boolean).join(" › ");
  return { place, cause: inWords(cause, schema), cure: cure && inWords(cure, schema) };
}

/** Undefined if the step has no such setting. */
export function suggestionLabel(step: string, { setting, value }: Suggestion): string | undefined {
  const property = schemaAt(schemaOf(step), setting);
  if (property?.["x-widget"] === "expression") return `Use ${textOf(value)}`;
  if (property && isObject(value)) return `Use the suggested “${property.title}”`;
  return property && `Set “${property.title}” to ${valueLabel(property, value) ?? textOf(value)}`;
}
