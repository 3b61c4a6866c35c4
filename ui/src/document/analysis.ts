import { replaceEqualDeep } from "@tanstack/react-query";
import { create } from "zustand";
import { asApiError, call } from "../api/call";
import type { Analysis, ImpliedArrow, Job, Problem, StepAnalysis } from "../api/generated";

import { groupBy } from "../kit/format";
import { onlyEdited, upstream, withoutLayout } from "./graph";
import { useDocument } from "./store";

type AnalysisState = {
  /** False until the open job has been analysed once. */
  known: boolean;
  /** Differs after each analysis, for what must be asked again along with it. */
  round: number;
  steps: Map<string, StepAnalysis>;
  problems: Problem[];
  /** Problems of the job as a whole are under null. */
  problemsByStep: Map<string | null, Problem[]>;
  implied: ImpliedArrow[];
};

const TYPING_PAUSE_MS = 200;
/** In steps. */
const WORTH_LEAVING_OUT = 50;
const OF_ALL_STEPS = ["variables", "connection", "dialect", "cycle", "max_parallel", "schedule", "alerts"] as const;
const NO_PROBLEMS: Problem[] = [];
const UNKNOWN: AnalysisState = {
  known: false,
  round: 0,
  steps: new Map(),
  problems: [],
  problemsByStep: new Map(),
  implied: [],
};

export const useAnalysis = create<AnalysisState>(() => UNKNOWN);

export const currentAnalysis = () => useAnalysis.getState();

export function useProblems(step: string | null): Problem[] {
  return useAnalysis((state) => state.problemsByStep.get(step) ?? NO_PROBLEMS);
}

function publish(steps: AnalysisState["steps"], problems: Problem[], implied: ImpliedArrow[]) {
  const problemsByStep = new Map(groupBy(problems, (problem) => problem.step));
  useAnalysis.setState(({ round }) => ({ known: true, round: round + 1, steps, problems, problemsByStep, implied }));
}

/** A step's last analysis stands for an equal one, so that only the steps that changed are drawn again. */
function publishWhole({ steps, problems, implied }: Analysis) {
  const last = currentAnalysis();
  const kept = steps.map((step) => replaceEqualDeep(last.steps.get(step.id), step));
  const isSame = kept.length === last.steps.size && kept.every((step) => step === last.steps.get(step.id));
  const byId = isSame ? last.steps : new Map(kept.map((step) => [step.id, step]));
  publish(byId, problems, replaceEqualDeep(last.implied, implied));
}

/** Keeps the last findings, but for those about one step. */
function publishStep(id: string, part: Analysis) {
  // A part of the job may lack the steps that write what it reads, so the implied arrows stay too.
  const { steps, problems, implied } = currentAnalysis();
  const isOwn = ({ step }: Problem) => step === id;
  const [old, found] = [steps.get(id), part.steps.find((step) => step.id === id)];
  const own = replaceEqualDeep(old, found);
  const place = problems.some(isOwn) ? problems.findIndex(isOwn) : problems.length;
  const all = problems.filter((problem) => !isOwn(problem)).toSpliced(place, 0, ...part.problems.filter(isOwn));
  publish(!own || own === old ? steps : new Map(steps).set(id, own), all, implied);
}

/** The steps that decide one step's problems, if they are much fewer than the whole job. */
function partAround(job: Job, id: string): Job | undefined {
  const takers = job.steps.filter((step) => step.from.includes(id) || step.after.includes(id));
  const steps = upstream(job, id, ...takers.map((taker) => taker.id));
  return job.steps.length - steps.length >= WORTH_LEAVING_OUT ? { ...job, steps } : undefined;
}

type Pass = { generation: number; isStale: boolean; step: string | undefined };

let underWay: Pass | null = null;
let wholeLater: ReturnType<typeof setTimeout> | undefined;

async function work(pass: Pass) {
  while (underWay === pass && pass.isStale) {
    pass.isStale = false;
    const [{ job }, { step }] = [useDocument.getState(), pass];
    if (!job) break;
    const part = step === undefined ? undefined : partAround(job, step);
    const analysis = await call("analyze", { job: withoutLayout(part ?? job) }).catch((error: unknown): Analysis => ({
      steps: [],
      problems: asApiError(error).problems,
      implied: [],
    }));
    if (underWay !== pass || pass.isStale) continue;
    if (part) wholeLater = setTimeout(reanalyze, TYPING_PAUSE_MS);
    if (part && step !== undefined) publishStep(step, analysis);
    else publishWhole(analysis);
  }
  if (underWay === pass) underWay = null;
}

/**
 * The edits made during an analysis share the next one, which starts as soon as that one is back.
 * In a large job, an edit to one `step` shows that step's problems first, and the others' after a pause.
 */
function analyze(step?: string) {
  clearTimeout(wholeLater);
  const { generation } = useDocument.getState();
  if (underWay?.generation === generation) {
    underWay.isStale = true;
    underWay.step = step;
  } else {
    const pass = { generation, isStale: true, step };
    underWay = pass;
    queueMicrotask(() => void work(pass));
  }
}

/** For when something outside the job has changed, such as a file or a table. */
export const reanalyze = () => analyze();

export function startAnalysis() {
  useDocument.subscribe(({ job, generation }, before) => {
    if (generation !== before.generation) {
      useAnalysis.setState(({ round }) => ({ ...UNKNOWN, round }));
      analyze();
    } else if (OF_ALL_STEPS.some((key) => job?.[key] !== before.job?.[key])) {
      analyze();
    } else if (job && before.job && job.steps !== before.job.steps) {
      analyze(currentAnalysis().known ? onlyEdited(before.job, job)?.now.id : undefined);
    }
  });
}
