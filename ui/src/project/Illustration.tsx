import { FileInput, Merge, Table2 } from "lucide-react";

const STEPS = [
  { x: 1, y: 1, tone: "bronze", Icon: FileInput },
  { x: 1, y: 85, tone: "bronze", Icon: FileInput },
  { x: 161, y: 43, tone: "silver", Icon: Merge },
  { x: 311, y: 43, tone: "gold", Icon: Table2 },
];

/** A small job in the three layers' colours. */
export function Illustration() {
  return (
    <svg className="illustration" viewBox="0 0 422 134" aria-hidden>
      <path className="illustration-arrow" d="M111 25c30 0 20 42 50 42M111 109c30 0 20-42 50-42M271 67h40" />
      {STEPS.map(({ x, y, tone, Icon }, index) => (
        <g key={index} transform={`translate(${x} ${y})`} data-tone={tone} className="toned">
          <rect className="illustration-card" width="110" height="48" rx="10" />
          <rect x="9" y="9" width="30" height="30" rx="7" fill="var(--tone-soft)" />
          <Icon x={16.5} y={16.5} size={15} />
          <rect x="48" y="15" width="48" height="6" rx="3" fill="var(--arrow)" />
          <rect x="48" y="27" width="32" height="6" rx="3" fill="var(--line-strong)" />
        </g>
      ))}
    </svg>
  );
}
