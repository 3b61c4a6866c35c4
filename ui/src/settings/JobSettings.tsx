import { Languages, Pipette, RefreshCw, Workflow } from "lucide-react";
import { useMay } from "../api/access";
import { BUILT_IN } from "../api/connections";
import type { Job } from "../api/generated";
import { useJobs } from "../api/project";
import { useProblems } from "../document/analysis";
import { DIALECTS } from "../document/dialects";
import { switchConnection, usePlatformSwitch } from "../document/platformSwitch";
import { isWithin } from "../document/schema";
import { edit } from "../document/store";
import { Labelled } from "../forms/Labelled";
import { useIsWanted } from "../forms/reveal";
import { countOf } from "../forms/RunOptions";
import { runAction } from "../kit/actions";
import { Button, IconButton } from "../kit/Button";
import { CommaInput } from "../kit/CommaInput";
import { counted } from "../kit/format";
import { Notice } from "../kit/Notice";
import { PairsEditor } from "../kit/PairsEditor";
import { ProblemList } from "../kit/ProblemList";
import { Section } from "../kit/Section";
import { Select } from "../kit/Select";
import { TextInput } from "../kit/TextInput";
import { showDialog } from "../shell/dialogs";
import { PlatformSelect } from "./PlatformSelect";
import { AlertFields } from "./schedule/AlertFields";
import { ScheduleFields } from "./schedule/ScheduleFields";
import { alertsOf, scheduleOf } from "./schedule/shortForms";

const WITH_FIELDS = ["connection", "dialect", "variables", "cycle", "max_parallel", "schedule", "alerts"];

export function JobSettings({ job }: { job: Job }) {
  const problems = useProblems(null);
  const switched = usePlatformSwitch();
  const broken = useJobs().find(({ name }) => name === job.name)?.problem;
  const [mayEdit, mayRefresh] = [useMay("save_job"), useMay("refresh_job_metadata")];
  const isWanted = useIsWanted();
  const [schedule, alerts] = [scheduleOf(job.schedule), alertsOf(job.alerts)];
  const at = (path: string) => problems.filter((problem) => isWithin(problem, path));
  const change = (part: Partial<Job>, typedAt?: string) => edit((now) => ({ ...now, ...part }), typedAt);

  return (
    <>
      <header className="settings-header">
        <span className="step-icon job-icon">
          <Workflow />
        </span>
        <div className="grow">
          <h2 className="truncate">{job.name}</h2>
          <p className="faint">Job · {counted(job.steps.length, "step")}</p>
        </div>
        {mayRefresh && (
          <IconButton
            icon={RefreshCw}
            label="Refresh metadata"
            onClick={() => showDialog("refreshMetadata", { step: null })}
          />
        )}
      </header>
      <div className="settings-body">
        <fieldset className="fields" disabled={!mayEdit}>
          <ProblemList problems={broken ? [broken] : []} />
          <ProblemList problems={problems.filter((each) => !WITH_FIELDS.some((path) => isWithin(each, path)))} />
          <Labelled label="Description">
            <textarea
              className="input"
              aria-label="Description"
              rows={3}
              placeholder="What is this job for?"
              value={job.description ?? ""}
              onChange={(event) => change({ description: event.target.value || undefined }, "description")}
            />
          </Labelled>
          <Labelled label="Tags" help="Separate them with commas.">
            <CommaInput
              aria-label="Tags"
              placeholder="nightly, finance"
              items={job.tags}
              onChange={(tags) => change({ tags }, "tags")}
            />
          </Labelled>
          <Labelled label="Connection" path="connection" help="Where the job's SQL runs." problems={at("connection")}>
            <PlatformSelect value={job.connection} onChange={switchConnection} />
            {switched?.gaps.length === 0 && <Notice>Every step carries over from {switched.from}.</Notice>}
            {job.connection !== BUILT_IN && (
              <div>
                <Button small icon={Pipette} onClick={() => runAction("rehearsal.sample")}>
                  Sample for a rehearsal…
                </Button>
              </div>
            )}
          </Labelled>
          <Labelled
            label="SQL dialect"
            path="dialect"
            help="How the job's expressions and queries are read. Changing the dialect does not rewrite them, so their meaning can change."
            problems={at("dialect")}
          >
            <Select
              aria-label="SQL dialect"
              aria-invalid={at("dialect").some(({ severity }) => severity === "error")}
              value={job.dialect ?? ""}
              options={[{ value: "", label: "Tutti's portable SQL" }, ...DIALECTS]}
              onChange={(dialect) => change({ dialect: dialect || undefined })}
            />
            {job.dialect && (
              <div>
                <Button small icon={Languages} onClick={() => runAction("job.portable")}>
                  Make portable…
                </Button>
              </div>
            )}
          </Labelled>
          <Labelled
            label="Variables"
            path="variables"
            help="Write $NAME in any setting to use one. Names are in upper case."
            problems={at("variables")}
          >
            <PairsEditor
              pairs={job.variables}
              keyLabel="Name"
              valueLabel="Value"
              addLabel="Add variable"
              onChange={(variables, typing) => change({ variables }, typing ? "variables" : undefined)}
            />
          </Labelled>
          <Labelled
            label="Cycle"
            path="cycle"
            help="The load window's period: `hour`, `day`, `week`, `month`, `quarter`, `year`, or minutes as in `15m`."
            problems={at("cycle")}
          >
            <TextInput
              aria-label="Cycle"
              aria-invalid={at("cycle").length > 0}
              placeholder="day"
              value={job.cycle ?? ""}
              onChange={(cycle) => change({ cycle: cycle || undefined }, "cycle")}
            />
          </Labelled>
          <Labelled
            label="Steps at once"
            path="max_parallel"
            help="The maximum number of steps that run in parallel. Sensors do not count, and each sub-job has its own limit."
            problems={at("max_parallel")}
          >
            <TextInput
              aria-label="Steps at once"
              aria-invalid={at("max_parallel").length > 0}
              inputMode="numeric"
              placeholder="Automatic"
              value={String(job.max_parallel ?? "")}
              onChange={(text) => change({ max_parallel: countOf(text) }, "max_parallel")}
            />
          </Labelled>
        </fieldset>
        <Section
          title="Schedule"
          note={schedule ? (schedule.paused === true ? "Paused" : undefined) : "None"}
          startOpen={schedule !== undefined}
          hasProblems={at("schedule").length > 0}
          isWanted={isWanted("schedule")}
        >
          <fieldset className="bare" disabled={!mayEdit}>
            <ScheduleFields
              written={job.schedule}
              problems={at("schedule")}
              onChange={(next, typedAt) => change({ schedule: next }, typedAt)}
            />
          </fieldset>
        </Section>
        <Section
          title="Alerts"
          note={String(alerts.length || "None")}
          startOpen={alerts.length > 0}
          hasProblems={at("alerts").length > 0}
          isWanted={isWanted("alerts") || isWanted("schedule")}
        >
          <AlertFields
            written={job.alerts}
            problems={at("alerts")}
            mayEdit={mayEdit}
            onChange={(next, typedAt) => change({ alerts: next }, typedAt)}
          />
        </Section>
      </div>
    </>
  );
}
