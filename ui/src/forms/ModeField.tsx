import { childPath, isObject, isWithin, textOf, withValue } from "../document/schema";
import { Select } from "../kit/Select";
import { type FieldProps, useProblemsWithin } from "./context";
import { Labelled } from "./Labelled";

const LABEL = "Write";

/** One choice for settings that rule each other out. `keys` are those of them that are only on or off. */
export function ModeField({ schema, path, value, keys, onChange }: FieldProps & { keys: string[] }) {
  const object = isObject(value) ? value : {};
  const isSet = (key: string) => {
    if (Array.isArray(object[key])) return object[key].length > 0;
    return schema.properties?.[key]?.type === "string" ? textOf(object[key]) !== "" : textOf(object[key]) === "true";
  };
  const modes = (schema["x-modes"] ?? [])
    .map(({ key = "", ...own }) => ({ ...schema.properties?.[key], ...own, key }))
    .filter(({ key }) => key === "" || keys.includes(key) || isSet(key));
  const chosen = modes.find(({ key }) => key && isSet(key)) ?? modes[0];
  const paths = keys.map((key) => childPath(path, key));
  const problems = useProblemsWithin(path).filter((problem) => paths.some((own) => isWithin(problem, own)));
  const choose = (next: string) => {
    const others = modes
      .filter(({ key }) => key !== next)
      .reduce((now, { key }) => withValue(now, key, undefined), object);
    onChange(keys.includes(next) ? withValue(others, next, true) : others);
  };
  return (
    <Labelled label={LABEL} path={paths.join(" ")} help={chosen?.description} problems={problems}>
      <Select
        aria-label={LABEL}
        value={chosen?.key ?? ""}
        options={modes.map(({ key, title }) => ({ value: key, label: title ?? key }))}
        onChange={choose}
      />
    </Labelled>
  );
}
