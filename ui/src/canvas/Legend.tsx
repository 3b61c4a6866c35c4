import type { Layer } from "../api/generated";
import { ARROW_TYPES, type ArrowType } from "./arrows";

export const LAYERS: Record<Layer, { label: string; help: string }> = {
  bronze: { label: "Bronze", help: "Steps that extract and load raw data." },
  silver: { label: "Silver", help: "Steps that clean and shape it." },
  gold: { label: "Gold", help: "Steps that keep and deliver the result." },
  control: { label: "Control", help: "Scripts, sensors, sub-jobs and branches. They have no output rows." },
};

const IMPLIED = {
  label: "Implied order",
  help: "The second step reads a table that the first writes, so it waits. Not saved with the job.",
  sign: <ArrowSample arrowType="implied" />,
};

export function ArrowSample({ arrowType }: { arrowType: ArrowType | "implied" }) {
  return (
    <svg className="arrow-sample" data-arrow-type={arrowType} width={20} height={10} aria-hidden>
      <path d="M1 5H19" />
    </svg>
  );
}

/** What the colours of steps and the lines of arrows stand for. */
export function Legend({ explained }: { explained?: boolean }) {
  const entries = [
    ...Object.entries(LAYERS).map(([layer, text]) => ({ ...text, sign: <i data-tone={layer} /> })),
    ...Object.entries(ARROW_TYPES).map(([arrowType, text]) => ({
      ...text,
      sign: <ArrowSample arrowType={arrowType as ArrowType} />,
    })),
    IMPLIED,
  ];
  return entries.map(({ sign, label, help }) => (
    <span key={label} className="legend-entry">
      {sign}
      <span>{label}</span>
      {explained && <span className="faint">{help}</span>}
    </span>
  ));
}
