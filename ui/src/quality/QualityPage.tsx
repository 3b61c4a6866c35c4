import * as Tabs from "@radix-ui/react-tabs";
import { BookOpen, RefreshCw } from "lucide-react";
import type { QualityReport } from "../api/generated";
import { invalidate } from "../api/invalidation";
import { commandQuery } from "../api/queries";
import { useReply } from "../api/useReply";
import { Button, IconButton } from "../kit/Button";
import { ProblemList } from "../kit/ProblemList";
import { Sheet } from "../kit/Sheet";
import { showDialog } from "../shell/dialogs";
import { ControlTests } from "./ControlTests";
import { ofKind } from "./findings";
import { Metrics } from "./Metrics";
import { Profiles } from "./Profiles";
import { Quarantines } from "./Quarantines";
import "./quality.css";

export function QualityPage({ onClose }: { onClose: () => void }) {
  const { data, error } = useReply(commandQuery("quality", {}));
  const tools = (
    <>
      <Button icon={BookOpen} onClick={() => showDialog("catalogs", "control_tests")}>
        Catalogs
      </Button>
      <IconButton icon={RefreshCw} label="Reload" onClick={() => invalidate(["quality"])} />
    </>
  );
  return (
    <Sheet
      title="Data quality"
      description="The latest results of the quality steps in all jobs."
      tools={tools}
      onClose={onClose}
    >
      {data && <Report report={data} />}
      {error && (
        <div className="sheet-note">
          <ProblemList problems={error.problems} />
        </div>
      )}
    </Sheet>
  );
}

function Report({ report: { groups, others } }: { report: QualityReport }) {
  const metrics = ofKind("metric", others);
  const profiles = ofKind("profile", others);
  const quarantines = ofKind(["incidents", "bad_rows"], others);
  const failing = groups.filter(({ light }) => light !== "green");
  const parts = [
    {
      name: "Tests",
      size: groups.length,
      concerns: failing.length,
      tone: failing.some(({ light }) => light === "red") ? "error" : "warning",
      body: <ControlTests groups={groups} />,
    },
    {
      name: "Metrics",
      size: metrics.length,
      concerns: metrics.filter(({ finding }) => finding.error !== null).length,
      tone: "error",
      body: <Metrics all={metrics} />,
    },
    {
      name: "Profiles",
      size: profiles.length,
      concerns: profiles.filter(({ finding }) => finding.drift.length > 0).length,
      tone: "warning",
      body: <Profiles all={profiles} />,
    },
    {
      name: "Quarantine",
      size: quarantines.length,
      concerns: quarantines.filter(({ finding }) => finding.rejected > 0).length,
      tone: "warning",
      body: <Quarantines all={quarantines} />,
    },
  ];
  return (
    <Tabs.Root className="sheet-tabs" defaultValue={parts.find(({ size }) => size > 0)?.name ?? "Tests"}>
      <Tabs.List className="tabs" aria-label="Findings">
        {parts.map(({ name, concerns, tone }) => (
          <Tabs.Trigger key={name} value={name}>
            {name}
            {concerns > 0 && (
              <span className="count" data-tone={tone} title="These need a look">
                {concerns}
              </span>
            )}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
      {parts.map(({ name, body }) => (
        <Tabs.Content key={name} value={name} tabIndex={-1}>
          {body}
        </Tabs.Content>
      ))}
    </Tabs.Root>
  );
}
