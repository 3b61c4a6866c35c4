import { Search } from "lucide-react";
import type { ComponentProps } from "react";

export type TextInputProps = Omit<ComponentProps<"input">, "value" | "onChange"> & {
  value: string;
  onChange: (value: string) => void;
};

/** For names, paths and the like, which must not be corrected or completed by the system. */
export function TextInput({ onChange, className = "", ...rest }: TextInputProps) {
  return (
    <input
      className={`input ${className}`}
      spellCheck={false}
      autoComplete="off"
      autoCorrect="off"
      autoCapitalize="off"
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}

export function SearchInput({ label, ...rest }: TextInputProps & { label: string }) {
  return (
    <div className="adorned start">
      <Search />
      <TextInput role="searchbox" aria-label={label} placeholder={label} data-own-undo {...rest} />
    </div>
  );
}
