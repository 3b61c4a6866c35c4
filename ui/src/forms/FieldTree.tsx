import { useState } from "react";
import type { TreeField } from "../api/generated";
import { Button } from "../kit/Button";
import { counted, matches } from "../kit/format";
import { LongList } from "../kit/LongList";
import { SearchInput } from "../kit/TextInput";
import "./json.css";

const SEARCH_FROM_ROWS = 13;
const INDENT = 12;
/** Deeper fields would have no room left for their keys. */
const DEEPEST_INDENT = 6;

type Props = {
  fields: TreeField[];
  /** What the first field, which holds the others, is called. */
  root: string;
  isTicked: (field: TreeField) => boolean;
  onTick: (field: TreeField, isOn: boolean) => void;
  /** Offered for each array. */
  onExpand?: (field: TreeField) => void;
};

/** The fields of JSON documents, each with a tick, its type and an example. */
export function FieldTree({ fields, root, isTicked, onTick, onExpand }: Props) {
  const [search, setSearch] = useState("");
  const searchable = fields.length >= SEARCH_FROM_ROWS;
  const isSearched = searchable && search.trim() !== "";
  const shown = fields.filter(({ path }) => !isSearched || matches(search, path));
  return (
    <>
      {searchable && (
        <SearchInput label={`Search ${counted(fields.length, "field")}`} value={search} onChange={setSearch} />
      )}
      <div className="column-grid field-tree">
        <LongList items={shown} keyOf={({ path }) => path} rowHeight={42} maxHeight={340}>
          {(field) => (
            <div className="field-row" data-path={field.path}>
              {/* What a search finds is shown without its parents, so by its whole path. */}
              <label style={{ marginLeft: isSearched ? 0 : Math.min(field.depth, DEEPEST_INDENT) * INDENT }}>
                <input
                  type="checkbox"
                  aria-label={`Take ${field.path}`}
                  checked={isTicked(field)}
                  onChange={({ target }) => onTick(field, target.checked)}
                />
                <span className={field.depth > 0 ? "mono truncate" : "truncate"} title={field.path}>
                  {field.depth === 0 ? root : isSearched ? field.path : field.key}
                </span>
                <span className="column-type">{field.is_array ? `${field.type} array` : field.type}</span>
                <span className="field-example mono truncate" title={field.example ?? undefined}>
                  {field.example ?? "null"}
                </span>
              </label>
              {field.is_array && onExpand && (
                <Button
                  small
                  aria-label={`Expand ${field.path}`}
                  title="Make a row of each element"
                  onClick={() => onExpand(field)}
                >
                  Expand
                </Button>
              )}
            </div>
          )}
        </LongList>
        {shown.length === 0 && <p className="popover-note faint">No field matches.</p>}
      </div>
    </>
  );
}
