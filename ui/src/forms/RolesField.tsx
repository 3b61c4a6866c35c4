import { Plus, X } from "lucide-react";
import { type CSSProperties, useId, useState } from "react";
import { useLoad } from "../api/useReply";
import { useAnalysis } from "../document/analysis";
import { childPath, isObject, isWithin, textOf, withValue } from "../document/schema";
import { Button, IconButton } from "../kit/Button";
import { ChoicePicker } from "../kit/ChoicePicker";
import { matches } from "../kit/format";
import { LongList } from "../kit/LongList";
import { SearchInput } from "../kit/TextInput";
import { type FieldProps, useChoices, useProblemsWithin, useStep } from "./context";
import { SettingProblems } from "./Fixes";
import { Labelled } from "./Labelled";
import { type Lists, resolve, type Role, rolesOf, withRole } from "./roles";
import "./roles.css";

const SEARCH_FROM_ROWS = 9;

/** The lists of an object as one grid, with a row for each input column and a radio for each list. */
export function RolesField({ keys, schema, path, value, onChange }: FieldProps & { keys: string[] }) {
  const { from } = useStep();
  const group = useId();
  const [search, setSearch] = useState("");
  const analyses = useAnalysis((state) => state.steps);
  const inputs = from.map((id) => analyses.get(id));
  const open = inputs.some((input) => input?.open);
  const { data, error } = useLoad(JSON.stringify(inputs), useChoices("column", childPath(path, keys[0] ?? "")));
  const problems = useProblemsWithin(path).filter((each) => keys.some((key) => isWithin(each, childPath(path, key))));

  const object = isObject(value) ? value : {};
  const lists = keys.map((key) => (Array.isArray(object[key]) ? object[key].map(textOf) : [])) as Lists;
  const titles = keys.map((key) => schema.properties?.[key]?.title ?? key);
  const help = keys.map((key) => schema.properties?.[key]?.description);
  const types = new Map(data?.map((choice) => [choice.value, choice.detail]));
  const columns = [...types.keys()];
  const roles = rolesOf(lists, columns);
  const names = [...[...roles.keys()].filter((name) => !types.has(name)), ...columns];
  const searchable = names.length >= SEARCH_FROM_ROWS;
  const shown = names.filter((name) => !searchable || matches(search, name));

  const give = (name: string, role: Role | null) => {
    const next = withRole(lists, columns, open || columns.length === 0, name, role);
    onChange(keys.reduce((result, key, index) => withValue(result, key, next[index]), object));
  };

  return (
    <Labelled label="Column roles" path={keys.map((key) => childPath(path, key)).join(" ")}>
      {searchable && <SearchInput label="Search columns" value={search} onChange={setSearch} />}
      <div className="column-grid role-grid" style={{ "--roles": keys.length } as CSSProperties}>
        <div className="role-cells column-heads" aria-hidden>
          <span>Column</span>
          {keys.map((_, role) => (
            <span key={role} className="truncate" title={help[role]}>
              {titles[role]}
            </span>
          ))}
        </div>
        <LongList items={data ? shown : []} keyOf={String} rowHeight={28} maxHeight={232}>
          {(name) => (
            <div className="role-cells column-row" role="radiogroup" aria-label={name}>
              <div className="role-name">
                <span className="mono grow truncate" title={name}>
                  {name}
                </span>
                {types.has(name) ? (
                  <span className="column-type truncate">{types.get(name)}</span>
                ) : (
                  <>
                    {!open && <span className="column-type role-missing">not in the input</span>}
                    <IconButton small icon={X} label={`Remove ${name}`} onClick={() => give(name, null)} />
                  </>
                )}
              </div>
              {keys.map((_, role) => (
                <label key={role} title={help[role]}>
                  <input
                    type="radio"
                    name={`${group} ${name}`}
                    aria-label={titles[role]}
                    checked={roles.get(name) === role}
                    onChange={() => give(name, role)}
                  />
                </label>
              ))}
            </div>
          )}
        </LongList>
        {data && shown.length === 0 && (
          <p className="popover-note faint">
            {names.length > 0
              ? "No column matches."
              : from.length === 0
                ? "Connect an input to list its columns."
                : "The input's columns are not known yet. Preview it to list them."}
          </p>
        )}
      </div>
      {open && (
        <div>
          <ChoicePicker
            freeText
            load={async () => []}
            onPick={([choice]) => choice && give(resolve(choice.value, columns), 0)}
            trigger={
              <Button small icon={Plus}>
                Add by name
              </Button>
            }
          />
        </div>
      )}
      <SettingProblems problems={[...problems, ...(error?.problems ?? [])]} />
      <dl className="role-help field-help">
        {keys.map((_, role) => (
          <div key={role}>
            <dt>{titles[role]}</dt> <dd>{help[role]}</dd>
          </div>
        ))}
      </dl>
    </Labelled>
  );
}
