import { Plus } from "lucide-react";
import { Button } from "../../kit/Button";
import { ProblemList } from "../../kit/ProblemList";
import { type FieldProps, useProblemsWithin } from "../context";
import { isWithin, newItem } from "../schema";
import { Control } from "./Field";
import { RowMenu } from "./RowMenu";

/** A reorderable list, each entry drawn by the same rules as any other setting. */
export function ListField({ schema, path, label, value, onChange }: FieldProps) {
  const items = Array.isArray(value) ? value : [];
  const item = { "x-widget": schema["x-widget"], ...schema.items };
  const problems = useProblemsWithin(path);
  return (
    <div className="stack">
      {items.map((entry, index) => {
        const name = `${label} ${index + 1}`;
        const entryPath = `${path}[${index}]`;
        return (
          <div key={index} className={item.properties ? "entry card" : "entry"} role="group" aria-label={name}>
            <div className="entry-fields">
              <Control
                schema={item}
                path={entryPath}
                label={name}
                value={entry}
                onChange={(next, typedAt) => onChange(items.with(index, next ?? newItem(item)), typedAt)}
              />
              {!item.properties && (
                <ProblemList problems={problems.filter((problem) => isWithin(problem, entryPath))} />
              )}
            </div>
            <RowMenu name={name} items={items} index={index} onChange={onChange} />
          </div>
        );
      })}
      <div>
        <Button small icon={Plus} aria-label={`Add to ${label}`} onClick={() => onChange([...items, newItem(item)])}>
          Add
        </Button>
      </div>
    </div>
  );
}
