// The types of step that the back end knows.
import { useQuery } from "@tanstack/react-query";
import { call } from "./call";
import type { StepInfo } from "./generated";
import { projectQuery } from "./project";
import { cached } from "./queryClient";

export const registryQuery = projectQuery(["list_steps"], async () => {
  const steps = await call("list_steps", { platform: null });
  const names = steps.flatMap((info) =>
    [info.type, ...info.aliases].map((name) => [name.toUpperCase(), info] as const),
  );
  return { steps, byType: new Map(names) };
});

export const useStepTypes = (): StepInfo[] => useQuery(registryQuery).data?.steps ?? [];

export const currentStepTypes = (): StepInfo[] => cached(registryQuery)?.steps ?? [];

/** The one way from a type, or an alias of it, to its description. Undefined for one that this version does not know. */
export function stepInfo(type: string): StepInfo | undefined {
  return cached(registryQuery)?.byType.get(type.toUpperCase());
}
