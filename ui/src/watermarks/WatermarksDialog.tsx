import { Bookmark, Plus } from "lucide-react";
import { useState } from "react";
import { useMay } from "../api/access";
import type { OneWatermark, Watermark, WatermarkChange } from "../api/generated";
import { mutate } from "../api/invalidation";
import { useJobs } from "../api/project";
import { commandQuery } from "../api/queries";
import { useReply } from "../api/useReply";
import { reanalyze } from "../document/analysis";
import { openJobName } from "../document/store";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { EmptyState } from "../kit/EmptyState";
import { isEqual } from "../kit/equality";
import { ProblemList } from "../kit/ProblemList";
import { Select } from "../kit/Select";
import { NewWatermark } from "./NewWatermark";
import { placeOf, WatermarkDetail, WatermarkValue } from "./WatermarkDetail";
import "./watermarks.css";

const ALL_JOBS = { value: "", label: "All jobs" };

const identify = ({ job, connection, instance, name }: Watermark): OneWatermark => ({
  key: { job, connection, instance },
  name,
});

export function WatermarksDialog({ onClose }: { onClose: () => void }) {
  const jobs = useJobs().map(({ name }) => ({ value: name, label: name }));
  const [job, setJob] = useState(openJobName() ?? "");
  const [chosen, setChosen] = useState<OneWatermark | "new" | null>(null);
  const mayChange = useMay("change_watermark");
  const { data, error } = useReply(commandQuery("list_watermarks", { job: job || null }));
  const values = data?.values ?? [];
  const shown = chosen === "new" ? undefined : (values.find((each) => isEqual(identify(each), chosen)) ?? values[0]);

  const change = async (watermark: OneWatermark, change: WatermarkChange) => {
    await mutate("change_watermark", { watermark, change });
    if (job) setJob(watermark.key.job);
    setChosen(watermark);
    reanalyze();
  };

  return (
    <Dialog
      wide
      className="watermarks"
      title="Watermarks"
      description="The values that jobs save between runs, for each connection and instance. A change applies from the next run."
      onClose={onClose}
    >
      <div className="watermarks-body">
        <div className="watermark-list stack">
          <Select aria-label="Of job" value={job} options={[ALL_JOBS, ...jobs]} onChange={setJob} />
          <ul aria-label="Watermarks">
            {values.map((each) => (
              <li key={JSON.stringify(identify(each))}>
                <button type="button" aria-current={each === shown} onClick={() => setChosen(identify(each))}>
                  <strong className="mono truncate">{each.name}</strong>
                  <WatermarkValue value={each.value} />
                  <span className="faint truncate">{placeOf(each)}</span>
                </button>
              </li>
            ))}
          </ul>
        </div>
        {error ? (
          <div className="watermark-detail">
            <ProblemList problems={error.problems} />
          </div>
        ) : chosen === "new" ? (
          <NewWatermark job={job} jobs={jobs} names={data?.names ?? []} onChange={change} />
        ) : shown ? (
          <WatermarkDetail
            key={JSON.stringify(identify(shown))}
            watermark={identify(shown)}
            latest={shown}
            onChange={(how) => change(identify(shown), how)}
          />
        ) : (
          data && (
            <EmptyState icon={Bookmark} title="Nothing is saved yet">
              A run that succeeds saves its time, its load window and the values of its Watermark steps.
            </EmptyState>
          )
        )}
      </div>
      <div className="dialog-actions">
        <Button icon={Plus} disabled={!mayChange || jobs.length === 0} onClick={() => setChosen("new")}>
          Set another…
        </Button>
        <div className="grow" />
        <Button onClick={onClose}>Close</Button>
      </div>
    </Dialog>
  );
}
