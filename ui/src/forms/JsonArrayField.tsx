import { Combobox } from "../kit/Combobox";
import type { FieldProps } from "./context";
import { useTextProps } from "./scalars";
import { useJsonTree } from "./useJsonTree";

/** The path of an array, with those that a preview has found as its choices. */
export function JsonArrayField(props: FieldProps) {
  const { tree, column } = useJsonTree();
  const choices = (tree?.arrays ?? []).map((path) => ({
    value: path,
    label: path,
    detail: path === "$" ? `${column} itself` : null,
  }));
  return <Combobox {...useTextProps(props)} className="mono" choices={choices} />;
}
