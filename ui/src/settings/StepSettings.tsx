import { Waypoints } from "lucide-react";
import { useMay } from "../api/access";
import type { Step } from "../api/generated";
import { stepInfo } from "../api/registry";
import { useProblems } from "../document/analysis";
import { isSqlQuery } from "../document/converting";
import { updateStep } from "../document/graph";
import { isObject, isWithin, type Schema } from "../document/schema";
import { edit } from "../document/store";
import { shownRunId, useRuns, useStepState, useStepWarnings } from "../execution/store";
import { WarningList } from "../execution/Warnings";
import { StepContext } from "../forms/context";
import { SettingProblems } from "../forms/Fixes";
import { Labelled } from "../forms/Labelled";
import { ObjectFields, visibleKeys } from "../forms/ObjectFields";
import { usePlatforms } from "../forms/platforms";
import { advancedOptions, RUN_OPTIONS, RunOption } from "../forms/RunOptions";
import { Suggestions } from "../forms/Suggestions";
import { runAction } from "../kit/actions";
import { Button } from "../kit/Button";
import { ProblemList } from "../kit/ProblemList";
import { Section } from "../kit/Section";
import { TextInput } from "../kit/TextInput";
import { StepIcon } from "../steps/StepIcon";
import { ExpressionBuilder } from "./builder/ExpressionBuilder";
import { Destination } from "./Destination";
import { OutputColumnList } from "./OutputColumnList";
import { ScriptOutput } from "./ScriptOutput";
import { StepActions } from "./StepActions";
import { StepId } from "./StepId";
import { StepInputs } from "./StepInputs";
import { StepTester } from "./StepTester";

export function StepSettings({ step }: { step: Step }) {
  const info = stepInfo(step.type);
  const schema = (info?.schema ?? {}) as Schema;
  const placed = ["from", "after", ...RUN_OPTIONS, ...visibleKeys(schema, step.settings, step, usePlatforms(step.id))];
  const general = useProblems(step.id).filter((problem) => !placed.some((path) => isWithin(problem, path)));
  const rare = advancedOptions(schema);
  const { problem: failure, file } = useStepState(step.id) ?? {};
  const warnings = useStepWarnings(step.id);
  const run = useRuns((state) => (shownRunId(state) === state.newestId ? "The last run" : `Run #${state.chosen?.id}`));
  const [mayEdit, mayTest] = [useMay("save_job"), useMay("test_step")];
  const output = <ScriptOutput step={step.id} />;

  const change = (part: Partial<Step>, typedAt?: string) =>
    edit((job) => updateStep(job, step.id, (now) => ({ ...now, ...part })), typedAt && `${step.id} ${typedAt}`);

  return (
    <StepContext value={step}>
      <header className="settings-header">
        <StepIcon info={info} />
        <div className="grow">
          <h2 className="truncate">{step.label ?? step.id}</h2>
          <p className="truncate faint">{info?.label ?? step.type}</p>
        </div>
        <StepActions step={step} />
      </header>
      <div className="settings-body">
        <fieldset className="fields" disabled={!mayEdit}>
          <SettingProblems problems={general} />
          {failure?.step === step.id && (
            <Labelled label={`${run} failed here`}>
              <ProblemList problems={[failure]} />
              <Suggestions problems={[failure]} />
            </Labelled>
          )}
          {file && (
            <Labelled label={`${run} wrote`}>
              <p className="written-file mono copyable">{file}</p>
            </Labelled>
          )}
          {warnings.length > 0 && (
            <Labelled label={`${run} warned here`}>
              <WarningList warnings={warnings} />
            </Labelled>
          )}
          <div className="field-pair">
            <StepId key={step.id} id={step.id} />
            <Labelled label="Label">
              <TextInput
                aria-label="Label"
                placeholder="The id"
                value={step.label ?? ""}
                onChange={(label) => change({ label: label || undefined }, "/label")}
              />
            </Labelled>
          </div>
          {/* With no settings, only its description says what a step does with its inputs. */}
          <StepInputs step={step} help={schema.properties ? undefined : schema.description} />
          <Destination step={step.id} />
          {info && (
            <ObjectFields
              schema={schema}
              path=""
              label={info.label}
              value={step.settings}
              onChange={(value, typedAt) => change({ settings: isObject(value) ? value : {} }, typedAt)}
              extra={{
                keys: rare,
                changed: rare.filter((key) => step[key] !== undefined).length,
                fields: rare.map((name) => <RunOption key={name} name={name} />),
              }}
            />
          )}
          {isSqlQuery(step) && (
            <div>
              <Button small icon={Waypoints} onClick={() => runAction("canvas.turnIntoSteps")}>
                Turn into steps
              </Button>
            </div>
          )}
        </fieldset>
        {info?.output && <OutputColumnList id={step.id} />}
        <Section title="Note" startOpen={!!step.note}>
          <textarea
            className="input"
            aria-label="Note"
            rows={3}
            readOnly={!mayEdit}
            placeholder="Why is this step here?"
            value={step.note ?? ""}
            onChange={(event) => change({ note: event.target.value || undefined }, "/note")}
          />
        </Section>
      </div>
      <div className="settings-footer stack">
        {info?.can_test && mayTest ? <StepTester step={step}>{output}</StepTester> : output}
      </div>
      <ExpressionBuilder schema={schema} />
    </StepContext>
  );
}
