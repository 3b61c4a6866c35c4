import { ChevronsUpDown } from "lucide-react";
import type { ComponentProps } from "react";

type Props = Omit<ComponentProps<"select">, "value" | "onChange"> & {
  value: string;
  options: { value: string; label: string }[];
  onChange: (value: string) => void;
};

export function Select({ value, options, onChange, ...rest }: Props) {
  // A value from a hand-written job must show as it is, not as the first option.
  const all = options.some((option) => option.value === value)
    ? options
    : [{ value, label: value || "Choose…" }, ...options];
  return (
    <div className="adorned end">
      <select className="input" value={value} onChange={(event) => onChange(event.target.value)} {...rest}>
        {all.map((option) => (
          <option key={option.value} value={option.value}>
            {option.label}
          </option>
        ))}
      </select>
      <ChevronsUpDown />
    </div>
  );
}
