import type { RunVariable, VariableSource } from "../api/generated";
import { TextInput } from "../kit/TextInput";

type Typed = Record<string, string>;

const SOURCES: Record<VariableSource, string> = {
  built_in: "Built in",
  project: "From the project",
  job: "From the job",
  environment: "From the environment",
  saved: "Saved by a run",
  call: "For this run",
};

const isChanged = ({ name, value }: RunVariable, typed: Typed) => (typed[name] ?? value) !== value;

/** What is sent wins over saved watermarks and a sub-job's own values, so what was left alone is not. */
export function changedValues(variables: RunVariable[], typed: Typed): Typed {
  const changed = variables.filter((variable) => isChanged(variable, typed));
  return Object.fromEntries(changed.map(({ name, value }) => [name, typed[name] ?? value]));
}

type Props = { variables: RunVariable[]; typed: Typed; onChange: (typed: Typed) => void };

export function RunVariables({ variables, typed, onChange }: Props) {
  return variables.map((variable) => {
    const { name, value, source, is_secret } = variable;
    return (
      <label key={name} className="pair run-variable">
        <span className="mono truncate">{name}</span>
        <TextInput
          className="mono"
          type={is_secret ? "password" : "text"}
          placeholder={is_secret ? "Secret, not shown" : undefined}
          value={typed[name] ?? value}
          onChange={(text) => onChange({ ...typed, [name]: text })}
        />
        <span className="faint">{SOURCES[isChanged(variable, typed) ? "call" : source]}</span>
      </label>
    );
  });
}
