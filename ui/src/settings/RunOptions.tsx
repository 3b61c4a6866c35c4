import type { Step } from "../api/generated";
import { useStep } from "./context";
import { Field } from "./fields/Field";
import { type Schema, textOf } from "./schema";

export const RUN_OPTIONS = ["retries", "retry_delay", "timeout"] as const;

const SCHEMAS = {
  retries: { title: "Retries", description: "How many more times to try if the step fails.", "x-placeholder": "0" },
  retry_delay: {
    title: "Retry delay",
    description: "The wait before each retry, such as 30s or 5m.",
    "x-placeholder": "none",
  },
  timeout: {
    title: "Timeout",
    description: "Fail the step if it takes longer than this, such as 10m or 2h.",
    "x-placeholder": "none",
  },
} satisfies Record<string, Schema>;

/** The back end cannot read a job whose count is anything but a small whole number. */
function countOf(text: string): number | undefined {
  const digits = text.replace(/\D/g, "").slice(0, 9);
  return digits ? Number(digits) : undefined;
}

/** The options that every step has. */
export function RunOptions({ onChange }: { onChange: (part: Partial<Step>, typedAt: string) => void }) {
  const step = useStep();
  return RUN_OPTIONS.map((key) => (
    <Field
      key={key}
      schema={SCHEMAS[key]}
      path={key}
      label={SCHEMAS[key].title}
      value={step[key]}
      onChange={(value) =>
        onChange({ [key]: key === "retries" ? countOf(textOf(value)) : textOf(value) || undefined }, key)
      }
    />
  ));
}
