import { call } from "../api/call";
import { hasTables, useConnections } from "../api/connections";
import type { DiffSide } from "../api/generated";
import { Labelled } from "../forms/Labelled";
import { Combobox } from "../kit/Combobox";
import { Select } from "../kit/Select";

type Props = { label: string; side: DiffSide; onChange: (side: DiffSide) => void };

export function SideFields({ label, side, onChange }: Props) {
  const databases = useConnections().connections.filter(hasTables);
  const tables = async () => {
    const found = await call("search_tables", { connection: side.connection, text: "", token: "" });
    return found.map(({ path, kind }) => ({ value: path, label: path, detail: kind }));
  };
  return (
    <Labelled label={`${label} table`}>
      <div className="diff-side">
        <Select
          aria-label={`${label} connection`}
          value={side.connection}
          options={databases.map(({ name }) => ({ value: name, label: name }))}
          onChange={(connection) => onChange({ ...side, connection })}
        />
        <Combobox
          className="mono"
          aria-label={`${label} table`}
          placeholder="schema.table"
          value={side.table}
          load={tables}
          onChange={(table) => onChange({ ...side, table })}
        />
      </div>
    </Labelled>
  );
}
