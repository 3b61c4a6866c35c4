// What can be added to the open job: each kind of step, and each of the project's components.
import { useMay } from "../api/access";
import type { StepInfo } from "../api/generated";
import { useJobs } from "../api/project";
import { commandQuery } from "../api/queries";
import { useStepTypes } from "../api/registry";
import { useReply } from "../api/useReply";
import { blankStep, type StepFactory } from "../document/adding";
import { componentStep, usesComponent } from "../document/components";
import { useDocument } from "../document/store";
import { counted } from "../kit/format";

export type Offer = StepInfo & { key: string; make: StepFactory };

function useComponents() {
  const open = useDocument((state) => state.job?.name);
  const revisions = useJobs().map(({ name, revision }) => [name, revision]);
  // The list of jobs does not follow the open one's saves, so leaving that asks again too.
  const query = { ...commandQuery("list_components", {}, revisions, open), staleTime: Infinity };
  const { data = [] } = useReply(useMay("list_components") ? query : null);
  return data.filter(({ name }) => name !== open);
}

export function useOffers(): Offer[] {
  const [kinds, components] = [useStepTypes(), useComponents()];
  const offers = kinds.map((info) => ({ ...info, key: info.type, make: blankStep(info.type) }));
  const user = kinds.find(usesComponent);
  if (!user) return offers;
  const stored = components.map(({ name, description, inputs }) => ({
    ...user,
    key: `${user.type} ${name}`,
    label: name,
    summary: description ?? `A component of this project, with ${counted(inputs, "input")}.`,
    keywords: [],
    common: null,
    make: componentStep(name),
  }));
  return [...offers, ...stored];
}
