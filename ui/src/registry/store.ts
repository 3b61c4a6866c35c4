import { create } from "zustand";
import { call } from "../api/call";
import type { StepInfo } from "../api/generated";

type Registry = { steps: StepInfo[]; byType: Map<string, StepInfo> };

export const useRegistry = create<Registry>(() => ({ steps: [], byType: new Map() }));

export async function loadRegistry() {
  const steps = await call("list_steps", { platform: null });
  const names = steps.flatMap((info) =>
    [info.type, ...info.aliases].map((name) => [name.toUpperCase(), info] as const),
  );
  useRegistry.setState({ steps, byType: new Map(names) });
}

/** Undefined for a type that this version does not know. */
export function stepInfo(type: string): StepInfo | undefined {
  return useRegistry.getState().byType.get(type.toUpperCase());
}
