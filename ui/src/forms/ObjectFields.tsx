import { Fragment, type ReactNode } from "react";
import { useMay } from "../api/access";
import type { JsonValue, Step } from "../api/generated";
import {
  asListed,
  childPath,
  fits,
  isObject,
  isWithin,
  type JsonObject,
  type Schema,
  withValue,
} from "../document/schema";
import { Button } from "../kit/Button";
import { Section } from "../kit/Section";
import { BranchesField } from "./BranchesField";
import { type FieldProps, useProblemsWithin, useStep } from "./context";
import { Field } from "./Field";
import { SettingProblems } from "./Fixes";
import { ModeField } from "./ModeField";
import { usePlatforms } from "./platforms";
import { PastedRequest } from "./requests";
import { useIsWanted } from "./reveal";
import { RolesField } from "./RolesField";
import { RunOption } from "./RunOptions";
import { useAlternative } from "./useAlternative";
import { hasParameters, variantOf, withChoice, withSchemaKeys } from "./variants";

/** A setting that has no use shows all the same while it is set, or it could never be removed. */
export function visibleKeys({ properties = {} }: Schema, value: JsonObject, step: Step, kinds: string[]): string[] {
  const holds = ([key, values]: [string, JsonValue[]]) =>
    values.includes(value[key] ?? properties[key]?.default ?? null);
  const hasUse = (property: Schema) =>
    (!property["x-needs-input"] || step.from.length > 0) &&
    (property["x-platforms"]?.some((kind) => kinds.includes(kind)) ?? true) &&
    Object.entries(property["x-when"] ?? {}).every(holds);
  return Object.entries(properties)
    .filter(([key, property]) => hasUse(property) || key in value)
    .filter(([key, property]) => !property["x-variants"] || hasParameters(property, value, value[key]))
    .map(([key]) => key);
}

/** The keys that share a grid of roles. If one holds the wrong kind of value, each gets its own field. */
function roleKeys({ properties = {} }: Schema, value: JsonObject): string[] {
  const named = Object.values(properties).find((property) => property["x-roles"])?.["x-roles"] ?? [];
  // A column in any other list of columns has none of those roles, so that list is one more.
  const lists = Object.entries(properties).filter(([, each]) => each.type === "array" && each["x-widget"] === "column");
  const keys = [...new Set([...named, ...lists.map(([key]) => key)])];
  return named.length === 3 && keys.every((key) => fits(properties[key] ?? {}, value[key])) ? keys : [];
}

/** Rare options from outside the schema, which fold away with its own. */
type Extra = { keys: readonly string[]; changed: number; fields: ReactNode };

/** One field for each property of an object: a step's settings, or one entry of a list. */
export function ObjectFields({ extra, ...props }: FieldProps & { extra?: Extra }) {
  const { schema, path, value, onChange } = props;
  const step = useStep();
  const problems = useProblemsWithin(path);
  const isWanted = useIsWanted();
  // Among disabled fields, a section could not be opened.
  const isLocked = !useMay("save_job");
  const object = isObject(value) ? value : {};
  const properties = schema.properties ?? {};
  const { first, hidden, chooser } = useAlternative(props);
  const keys = visibleKeys(schema, object, step, usePlatforms(step.id));
  const modes = keys.filter(
    (key) => schema["x-modes"]?.some((mode) => mode.key === key) && properties[key]?.type === "boolean",
  );
  const paths = keys.filter((key) => properties[key]?.["x-path"] && fits(properties[key], object[key]));
  const advanced = keys.filter((key) => properties[key]?.["x-advanced"] && !hidden.includes(key));
  const changed = advanced.filter((key) => key in object).length + (extra?.changed ?? 0);
  const rare = [...advanced, ...(extra?.keys ?? [])];
  const roles = roleKeys(schema, object);
  const about = (some: string[]) => problems.filter((each) => some.some((key) => isWithin(each, childPath(path, key))));
  const placed = about(keys);

  const field = (key: string) => {
    const [property, given] = [properties[key] ?? {}, object[key] ?? undefined];
    const variant = variantOf(property, object);
    return (
      <Field
        key={key}
        schema={variant ? { ...property, ...variant } : property}
        path={childPath(path, key)}
        label={property.title ?? key}
        required={schema.required?.includes(key)}
        value={variant ? withSchemaKeys(variant, given) : asListed(property, given)}
        onChange={(next, typedAt) => onChange(withChoice(schema, object, key, next), typedAt)}
      />
    );
  };

  const place = (key: string) => {
    if (roles.includes(key)) return key === roles[0] && <RolesField {...props} keys={roles} />;
    if (paths.includes(key)) return key === paths[0] && <BranchesField keys={paths} />;
    if (modes.includes(key)) return key === modes[0] && <ModeField {...props} keys={modes} />;
    return !properties[key]?.["x-shown-by"] && !advanced.includes(key) && !hidden.includes(key) && field(key);
  };

  return (
    <>
      {keys.map((key) => (
        <Fragment key={key}>
          {key === first && chooser}
          {properties[key]?.["x-timeout"] && <RunOption name="timeout" />}
          {properties[key]?.["x-widget"] === "web_connection" && <PastedRequest />}
          {place(key)}
        </Fragment>
      ))}
      {/* Problems of the step as a whole are at the top of the panel. */}
      {path !== "" && <SettingProblems problems={problems.filter((problem) => !placed.includes(problem))} />}
      <UnknownKeys {...props} />
      {rare.length > 0 && (
        <Section
          title="More options"
          note={changed ? `${changed} set` : ""}
          hasProblems={about(rare).length > 0}
          isWanted={isLocked || rare.some((key) => isWanted(childPath(path, key)))}
        >
          {advanced.map(field)}
          {extra?.fields}
        </Section>
      )}
    </>
  );
}

/** Keys that the schema lacks, which could otherwise never be removed here. */
export function UnknownKeys({ schema, value, onChange }: Pick<FieldProps, "schema" | "value" | "onChange">) {
  if (!isObject(value)) return null;
  return Object.keys(value)
    .filter((key) => !Object.hasOwn(schema.properties ?? {}, key))
    .map((key) => (
      <div key={key} className="invalid-value">
        <span className="grow truncate">
          Unknown setting <span className="mono">{key}</span>
        </span>
        <Button small aria-label={`Remove ${key}`} onClick={() => onChange(withValue(value, key, undefined))}>
          Remove
        </Button>
      </div>
    ));
}
