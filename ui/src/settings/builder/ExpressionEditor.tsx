import { type RefObject, useEffect, useEffectEvent, useRef } from "react";
import type { Problem } from "../../api/generated";
import { parentOf, valueAt } from "../../document/paths";
import type { Schema } from "../../document/schema";
import { useChoices, useProblemsWithin, useSetSetting, useStep } from "../../forms/context";
import { Control } from "../../forms/Field";
import { DialectHint } from "../../forms/DialectHint";
import { Labelled } from "../../forms/Labelled";
import { RowMenu } from "../../forms/RowMenu";
import { showDialog } from "../../shell/dialogs";
import { SqlEditor, type SqlEditorHandle } from "../../sql/SqlEditor";
import { ExpressionPreview } from "./ExpressionPreview";
import type { ExpressionSetting } from "./expressions";

const NONE: Problem[] = [];

export function ExpressionEditor({
  expression,
  editor,
}: {
  expression: ExpressionSetting;
  editor: RefObject<SqlEditorHandle | null>;
}) {
  const { path, row, text, schema } = expression;
  const { settings } = useStep();
  const set = useSetSetting();
  const root = useRef<HTMLDivElement>(null);
  const problems = useProblemsWithin(row ? parentOf(path) : path);
  const own = useProblemsWithin(path);
  const load = useChoices("expression", path);
  const rows = row && valueAt(settings, row.list);
  const label = row ? "Expression" : expression.title;

  const focus = useEffectEvent(() => {
    if (row && !expression.title) root.current?.querySelector("input")?.focus();
    else editor.current?.focus();
  });
  useEffect(() => focus(), []);

  const part = (key: string, title: string, extra: Schema) => {
    const at = `${parentOf(path)}.${key}`;
    return (
      <Labelled label={title}>
        <Control
          schema={{ type: "string", ...extra }}
          path={at}
          required={key === "name"}
          label={title}
          value={valueAt(settings, at)}
          onChange={(value, typedAt) => set(at, value, typedAt)}
        />
      </Labelled>
    );
  };

  return (
    <div ref={root} className="builder-main">
      {row && Array.isArray(rows) && (
        <div className="builder-column">
          {part("name", "Name", {})}
          {part("type", "Cast to", { "x-widget": "type", "x-unset": "No cast" })}
          <RowMenu
            name="this column"
            items={rows}
            index={row.index}
            onChange={(next) => {
              const moved = next.indexOf(rows[row.index] ?? null);
              set(row.list, next);
              showDialog("expressionBuilder", `${row.list}[${moved < 0 ? Math.max(0, row.index - 1) : moved}].expr`);
            }}
          />
        </div>
      )}
      {/* An expression that is yet to be written is not scolded for it. */}
      <Labelled label={label} help={schema.description} action={<DialectHint />} problems={text ? problems : NONE}>
        <SqlEditor
          ref={editor}
          tall
          label={label}
          placeholder={schema["x-unset"] ?? "Type, or pick from the left"}
          value={text}
          problems={text ? own : NONE}
          load={load}
          tool={null}
          onChange={(next) => set(path, next, path)}
        />
      </Labelled>
      <ExpressionPreview text={text} hasError={own.some(({ severity }) => severity === "error")} />
    </div>
  );
}
