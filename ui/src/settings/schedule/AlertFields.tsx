import { Plus, X } from "lucide-react";
import { useMay } from "../../api/access";
import type { JsonValue, Problem } from "../../api/generated";
import { SettingProblems } from "../../forms/Fixes";
import { Labelled } from "../../forms/Labelled";
import { Button, IconButton } from "../../kit/Button";
import { Checkbox } from "../../kit/Checkbox";
import { CommaInput } from "../../kit/CommaInput";
import { TextInput } from "../../kit/TextInput";
import { AlertTest } from "./AlertTest";
import { alertsOf, changed, type Entry, textIn, textsIn } from "./shortForms";

const TRIGGERS = {
  failure: "Fails",
  recovery: "Works again",
  success: "Succeeds",
  missed: "Misses a time",
  slow: "Takes too long",
};

/** Those of an alert that names none. */
const defaultTriggers = (alert: Entry) => ["failure", "recovery", "missed", ...(alert.longer_than ? ["slow"] : [])];

type Props = {
  written: JsonValue | undefined;
  problems: Problem[];
  mayEdit: boolean;
  onChange: (alerts: Entry[] | undefined, typedAt?: string) => void;
};

export function AlertFields({ written, problems, mayEdit, onChange }: Props) {
  const alerts = alertsOf(written);
  return (
    <div className="field" data-setting="alerts">
      {alerts.map((alert, index) => (
        <Alert
          key={index}
          alert={alert}
          name={`Alert ${index + 1}`}
          mayEdit={mayEdit}
          onChange={(part, typed) => onChange(alerts.with(index, changed(alert, part)), typed && `${typed} ${index}`)}
          onRemove={() => onChange(alerts.length > 1 ? alerts.toSpliced(index, 1) : undefined)}
        />
      ))}
      <SettingProblems problems={problems} />
      <div>
        <Button
          small
          icon={Plus}
          disabled={!mayEdit}
          onClick={() => onChange([...alerts, { when: defaultTriggers({}) }])}
        >
          Add alert
        </Button>
      </div>
      <p className="field-help">
        An engine sends the alerts, with the failed step and the cause. Runs on this machine send no alerts.
      </p>
    </div>
  );
}

type AlertProps = {
  alert: Entry;
  name: string;
  mayEdit: boolean;
  onChange: (part: Partial<Entry>, typedAt?: string) => void;
  onRemove: () => void;
};

function Alert({ alert, name, mayEdit, onChange, onRemove }: AlertProps) {
  const mayTest = useMay("test_alert");
  const when = alert.when ? textsIn(alert, "when") : defaultTriggers(alert);
  const toggle = (trigger: string, isOn: boolean) =>
    onChange({
      when: isOn ? [...when, trigger] : when.filter((each) => each !== trigger),
      ...(trigger === "slow" && { longer_than: isOn ? (alert.longer_than ?? "1h") : undefined }),
    });
  return (
    <div className="alert-entry" role="group" aria-label={name}>
      <fieldset disabled={!mayEdit}>
        <Labelled
          label="When the job"
          action={<IconButton small icon={X} label={`Remove ${name.toLowerCase()}`} onClick={onRemove} />}
        >
          <div className="alert-triggers">
            {Object.entries(TRIGGERS).map(([trigger, label]) => (
              <Checkbox
                key={trigger}
                checked={when.includes(trigger)}
                // With none, the usual ones would hold.
                disabled={when.length === 1 && when[0] === trigger}
                onChange={(isOn) => toggle(trigger, isOn)}
              >
                {label}
              </Checkbox>
            ))}
          </div>
        </Labelled>
        {when.includes("slow") && (
          <Labelled label="Longer than">
            <TextInput
              aria-label="Longer than"
              placeholder="30m"
              value={textIn(alert, "longer_than")}
              onChange={(text) => onChange({ when, longer_than: text || undefined }, "longer_than")}
            />
          </Labelled>
        )}
        <Labelled label="Mail to">
          <CommaInput
            aria-label="Mail to"
            placeholder="data@example.com, oncall@example.com"
            items={textsIn(alert, "mail")}
            onChange={(mail) => onChange({ mail: mail.length > 0 ? mail : undefined }, "mail")}
          />
        </Labelled>
        <Labelled label="Webhook" help="It is saved in the job. If the URL is a secret, write `${env:NAME}`.">
          <TextInput
            className="mono"
            aria-label="Webhook"
            placeholder="https://…"
            value={textIn(alert, "webhook")}
            onChange={(text) => onChange({ webhook: text || undefined }, "webhook")}
          />
        </Labelled>
      </fieldset>
      {mayTest && <AlertTest alert={alert} />}
    </div>
  );
}
