import type { Job, JobSummary, Role, RunSummary, Step, StepInfo, User } from "../src/api/generated";

const NOON = "2025-03-01T12:00:00Z";

export function step(id: string, rest: Partial<Step> = {}): Step {
  return { id, type: "SHAPE", from: [], after: [], settings: {}, ...rest };
}

export function job(steps: Step[], rest: Partial<Job> = {}): Job {
  return { name: "demo", connection: "local", tags: [], variables: {}, steps, layout: {}, ...rest };
}

export function listed(name: string, revision = 1): JobSummary {
  return { name, revision, description: null, tags: [], steps: 0, saved_at: NOON, last_status: null, problem: null };
}

export function user(role: Role): User {
  return { name: role, role, added_at: NOON, revoked: false, expires_at: null, last_used_at: null };
}

export function stepType(type: string, rest: Partial<StepInfo> = {}): StepInfo {
  return {
    type,
    aliases: [],
    label: type,
    summary: "",
    keywords: [],
    category: "",
    common: null,
    layer: "silver",
    icon: "",
    platforms: [],
    inputs: { min: 1, max: 1 },
    output: true,
    lists_files: false,
    reads_files: false,
    is_incremental: false,
    can_test: false,
    schema: {},
    example: { steps: "", runs: [] },
    ...rest,
  };
}

export function run(id: number, status: RunSummary["status"], rest: Partial<RunSummary> = {}): RunSummary {
  return {
    id,
    status,
    job: "demo",
    started_at: NOON,
    ended_at: null,
    connection: "local",
    instance: "",
    parent: null,
    parent_step: null,
    resumes: null,
    environment: "",
    warning_count: 0,
    revision: 1,
    started_by: null,
    is_partial: false,
    cause: null,
    ...rest,
  };
}
