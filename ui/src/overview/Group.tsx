import { type ReactNode, useState } from "react";
import { Button } from "../kit/Button";

const PAGE = 20;

type Props<T> = {
  title: string;
  tone: string;
  items: T[];
  row: (item: T, index: number) => ReactNode;
  /** Without it, an empty group is left out. */
  empty?: string;
  head?: ReactNode;
};

export function Group<T>({ title, tone, items, row, empty, head }: Props<T>) {
  const [count, setCount] = useState(PAGE);
  if (items.length === 0 && !empty) return null;
  return (
    <section className="overview-group" aria-label={title}>
      <h3 className="row">
        {title}
        <span className="count" data-tone={items.length > 0 ? tone : "quiet"}>
          {items.length}
        </span>
      </h3>
      {items.length === 0 ? (
        <p className="faint">{empty}</p>
      ) : (
        <table className="listing">
          {head}
          <tbody>{items.slice(0, count).map(row)}</tbody>
        </table>
      )}
      {items.length > count && (
        <Button small variant="quiet" onClick={() => setCount(count * 5)}>
          Show more
        </Button>
      )}
    </section>
  );
}
