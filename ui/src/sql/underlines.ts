import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { Problem } from "../api/generated";

export const setProblems = StateEffect.define<Problem[]>();

function marks(problems: Problem[], length: number): DecorationSet {
  const ranges = problems.flatMap(({ span, severity, cause }) => {
    if (!span || length === 0) return [];
    // An empty span, such as "the text ends too soon", still needs a character to mark.
    const from = Math.min(span[0], length - 1);
    const to = Math.min(Math.max(span[1], from + 1), length);
    return [
      Decoration.mark({ class: "sql-underline", attributes: { "data-tone": severity, title: cause } }).range(from, to),
    ];
  });
  return Decoration.set(ranges, true);
}

/** Underlines each problem's span, and moves the lines with the text until the next analysis. */
export const underlines = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(current, { changes, effects, newDoc }) {
    const effect = effects.find((candidate) => candidate.is(setProblems));
    return effect ? marks(effect.value, newDoc.length) : current.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
