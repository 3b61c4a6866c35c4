import { ChevronRight, ListPlus } from "lucide-react";
import { useState } from "react";
import type { Choice, JsonValue } from "../api/generated";
import { stepInfo } from "../api/registry";
import { useLoad } from "../api/useReply";
import { useProblems } from "../document/analysis";
import { updateStep } from "../document/graph";
import { isObject, isWithin, type Schema, textOf } from "../document/schema";
import { edit } from "../document/store";
import { Button } from "../kit/Button";
import { Checkbox } from "../kit/Checkbox";
import { ChoicePicker } from "../kit/ChoicePicker";
import { counted, matches } from "../kit/format";
import { SearchInput } from "../kit/TextInput";
import { followsLog } from "./changeLogs";
import { type FieldProps, useChoices, useStep } from "./context";
import { Control } from "./Field";
import { SettingProblems } from "./Fixes";
import { useIsWanted } from "./reveal";
import * as choose from "./tableChoice";
import "./tables.css";

const SEARCH_FROM_ROWS = 9;
const MAX_SHOWN = 50;
const TYPING_PAUSE_MS = 400;

type Table = Pick<Choice, "value" | "detail">;

/** A table's setting that is empty takes the step's of the same name. */
function inheriting(item: Schema, step: Schema): Schema {
  const own = Object.entries(item.properties ?? {}).map(([key, property]): [string, Schema] => [
    key,
    step.properties?.[key] ? { ...property, "x-unset": "As for all tables" } : property,
  ]);
  return { ...item, properties: Object.fromEntries(own) };
}

/** Where the log is followed, a table with no watermark is not reloaded. */
function logged(item: Schema): Schema {
  const watermark = item.properties?.watermark;
  if (!watermark) return item;
  const own = { ...watermark, "x-unset": "None: by the log" };
  return { ...item, properties: { ...item.properties, watermark: own } };
}

/** Every table and view of a schema, each with a tick. There may be hundreds, so only one is unfolded at a time. */
export function SchemaTables({ schema, path, label, onChange }: FieldProps) {
  const { id, type, settings } = useStep();
  const choice = choose.readChoice(settings);
  const plain = inheriting(schema.items ?? {}, (stepInfo(type)?.schema ?? {}) as Schema);
  const item = followsLog(settings) ? logged(plain) : plain;
  const [open, setOpen] = useState<number | null>(null);
  const [search, setSearch] = useState("");
  const problems = useProblems(id);
  const load = useChoices("schema_table", path);
  const source =
    textOf(settings.connection) && JSON.stringify([settings.connection, settings.catalog, settings.schema]);
  const { data: known = [], loading } = useLoad(source || null, load, TYPING_PAUSE_MS);
  const isWanted = useIsWanted();
  const wanted = choice.listed.findIndex((_, index) => isWanted(`${path}[${index}]`));
  if (wanted >= 0 && wanted !== open) setOpen(wanted);

  const change = (next: choose.TableChoice, opened: number | null = null) => {
    setOpen(opened);
    edit((job) => updateStep(job, id, (step) => ({ ...step, settings: choose.writeChoice(step.settings, next) })));
  };
  const unfold = (table: Table, index: number) => {
    if (index >= 0) setOpen(index === open ? null : index);
    else change(choose.withListed(choice, table.value), choice.listed.length);
  };
  const optionsIn = (entry: JsonValue | undefined) =>
    Object.keys(isObject(entry) ? entry : {})
      .filter((key) => key !== "name")
      .map((key) => item.properties?.[key]?.title ?? key)
      .join(", ");

  const ofKnown = known.map((table) => ({ table: table as Table, index: choose.placeOf(choice, table.value) }));
  const places = new Set(ofKnown.map(({ index }) => index));
  const unknown = choice.listed.map((entry, index) => ({
    table: { value: choose.nameOf(entry), detail: null },
    index,
  }));
  const all = [...ofKnown, ...unknown.filter(({ index }) => !places.has(index))];
  const searchable = all.length >= SEARCH_FROM_ROWS;
  const found = all
    .map((row) => ({ ...row, own: problems.filter((problem) => isWithin(problem, `${path}[${row.index}]`)) }))
    .filter(({ table, index }) => !searchable || index === open || matches(search, table.value));
  const shown = found.filter(({ index, own }, place) => place < MAX_SHOWN || index === open || own.length > 0);
  const tickAll = (isOn: boolean) =>
    change(found.reduce((now, { table }) => choose.withTick(now, table, isOn), choice));

  return (
    <div className="stack">
      {searchable && (
        <SearchInput label={`Search ${counted(all.length, "table")}`} value={search} onChange={setSearch} />
      )}
      {all.length === 0 && <p className="faint">{loading ? "Listing the tables…" : "No table is known."}</p>}
      {all.length > 0 && (
        <div className="column-grid table-list">
          {shown.map(({ table, index, own }) => {
            const [name, entryPath] = [table.value || `${label} ${index + 1}`, `${path}[${index}]`];
            const [entry, isLoaded] = [choice.listed[index], choose.isLoaded(choice, table)];
            // A row keeps its key, and so the focus, when the schema's tables arrive.
            const isNamed = places.has(index) || (loading && choose.placeOf(choice, table.value) === index);
            return (
              <div
                key={isNamed ? `known ${name}` : index}
                className="column-row"
                role="group"
                aria-label={name}
                data-setting={index < 0 ? undefined : entryPath}
              >
                <div className="table-summary">
                  <input
                    type="checkbox"
                    aria-label={`Load ${name}`}
                    checked={isLoaded}
                    onChange={() => change(choose.withTick(choice, table, !isLoaded))}
                  />
                  <button
                    type="button"
                    aria-expanded={index === open}
                    disabled={!isLoaded}
                    onClick={() => unfold(table, index)}
                  >
                    <ChevronRight />
                    <span className="mono truncate">{name}</span>
                    {choose.isView(table) && <span className="tag">view</span>}
                    <span className="column-type truncate">{optionsIn(entry)}</span>
                  </button>
                </div>
                {index === open ? (
                  <div className="entry">
                    <div className="entry-fields">
                      <Control
                        schema={item}
                        path={entryPath}
                        label={name}
                        value={entry}
                        onChange={(next, typedAt) => onChange(choice.listed.with(index, next ?? {}), typedAt)}
                      />
                    </div>
                  </div>
                ) : (
                  <SettingProblems problems={own} />
                )}
              </div>
            );
          })}
          {found.length === 0 && <p className="popover-note faint">No table matches.</p>}
          {found.length > shown.length && (
            <p className="popover-note faint">
              Search to find the other {counted(found.length - shown.length, "table")}.
            </p>
          )}
        </div>
      )}
      <div className="chips">
        <Button small disabled={found.length === 0} onClick={() => tickAll(true)}>
          Tick all
        </Button>
        <Button small disabled={found.length === 0} onClick={() => tickAll(false)}>
          Untick all
        </Button>
        <ChoicePicker
          multiple
          freeText
          kind="table"
          load={async () => known.filter((table) => !choose.isLoaded(choice, table))}
          onPick={(tables) => change(tables.reduce((now, { value }) => choose.withListed(now, value), choice))}
          trigger={
            <Button small icon={ListPlus}>
              Add by name
            </Button>
          }
        />
      </div>
      <Checkbox
        checked={choice.others}
        disabled={loading}
        onChange={(isOn) => change(choose.withOthers(choice, known, isOn))}
      >
        Also load tables that are made later
      </Checkbox>
      <SettingProblems
        problems={problems.filter((problem) =>
          ["other_tables", "exclude_tables"].some((key) => isWithin(problem, key)),
        )}
      />
    </div>
  );
}
