import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useCallback, useId, useRef, useState } from "react";
import { previewTable } from "../../shell/layout";
import { useCanvasHandle } from "../../steps/CanvasContext";
import { RowActions } from "./RowActions";
import { RowLabel } from "./RowLabel";
import { canOpen, isOpen, nameOf, readerOf, retry, type Row, tableOf, toggle } from "./rows";

const ROW_HEIGHT = 26;
const INDENT = 12;
const PAGE = 12;

/** Draws only the rows in view. The focus stays on the tree itself, so it outlives any row. */
export function Tree({ rows }: { rows: Row[] }) {
  const canvas = useCanvasHandle();
  const domId = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [activeId, setActiveId] = useState<string | null>(null);
  const [menuId, setMenuId] = useState<string | null>(null);
  const active = Math.max(
    0,
    rows.findIndex(({ id }) => id === activeId),
  );
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.id ?? index, [rows]),
    estimateSize: () => ROW_HEIGHT,
    // A screen reader needs the active row, even when it is scrolled out of view.
    rangeExtractor: useCallback<typeof defaultRangeExtractor>(
      (range) => [...new Set([...defaultRangeExtractor(range), active])].sort((a, b) => a - b),
      [active],
    ),
    overscan: 8,
  });

  const moveTo = (wanted: number) => {
    const index = Math.max(0, Math.min(rows.length - 1, wanted));
    setActiveId(rows[index]?.id ?? null);
    list.scrollToIndex(index);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const row = rows[active];
    if (!row || event.target !== event.currentTarget) return;
    const [table, reader] = [tableOf(row), readerOf(row)];
    const add = () => reader && canvas.addStep(reader);
    const open = () => (table ? previewTable(table) : row.type === "note" ? retry(row) : toggle(row));
    const actions: Record<string, () => unknown> = {
      ArrowDown: () => moveTo(active + 1),
      ArrowUp: () => moveTo(active - 1),
      PageDown: () => moveTo(active + PAGE),
      PageUp: () => moveTo(active - PAGE),
      Home: () => moveTo(0),
      End: () => moveTo(rows.length),
      ArrowRight: () => (isOpen(row) ? moveTo(active + 1) : toggle(row)),
      ArrowLeft: () =>
        isOpen(row) ? toggle(row) : row.parent && moveTo(rows.findIndex(({ id }) => id === row.parent)),
      " ": () => toggle(row),
      Enter: row.type === "request" ? add : open,
      "Shift+Enter": add,
      "Shift+F10": () => setMenuId(row.id),
      ContextMenu: () => setMenuId(row.id),
    };
    const action = actions[event.shiftKey ? `Shift+${event.key}` : event.key];
    if (!action) return;
    event.preventDefault();
    action();
  };

  return (
    <div
      ref={scroller}
      className="tree"
      role="tree"
      tabIndex={0}
      aria-label="Connections"
      aria-activedescendant={`${domId}-${active}`}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const row = rows[index];
          if (!row) return null;
          return (
            <div
              key={row.id}
              ref={list.measureElement}
              id={`${domId}-${index}`}
              className="tree-row"
              role="treeitem"
              data-index={index}
              data-type={row.type}
              data-name={"branch" in row ? nameOf(row) : undefined}
              aria-labelledby={`${domId}-${index}-label`}
              aria-level={row.level}
              aria-posinset={row.position}
              aria-setsize={row.siblings}
              aria-selected={index === active}
              aria-expanded={canOpen(row) ? isOpen(row) : undefined}
              style={{ top: start, paddingLeft: (row.level - 1) * INDENT }}
              onPointerDown={() => setActiveId(row.id)}
              onContextMenu={(event) => {
                event.preventDefault();
                setMenuId(row.id);
              }}
            >
              <RowLabel
                id={`${domId}-${index}-label`}
                row={row}
                onUse={() => scroller.current?.focus({ preventScroll: true, focusVisible: false })}
              />
              {(row.type === "connection" || (row.type === "node" && row.node.kind !== "column")) && (
                <RowActions
                  row={row}
                  active={index === active}
                  open={menuId === row.id}
                  onOpenChange={(open) => setMenuId((now) => (open ? row.id : now === row.id ? null : now))}
                />
              )}
            </div>
          );
        })}
      </div>
    </div>
  );
}
