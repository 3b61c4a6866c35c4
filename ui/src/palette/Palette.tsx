import { useState } from "react";
import type { StepInfo } from "../api/generated";
import { useDocument } from "../document/store";
import { groupBy } from "../kit/format";
import { SearchInput } from "../kit/TextInput";
import { Tip } from "../kit/Tip";
import { useCanvasHandle } from "../steps/CanvasContext";
import { type Offer, useOffers } from "../steps/offers";
import { usePlatformRequirement } from "../steps/platforms";
import { findSteps } from "../steps/search";
import { StepIcon } from "../steps/StepIcon";
import "./palette.css";

function dragged(info: Offer) {
  return { icon: <StepIcon info={info} />, label: info.label, type: info.type, make: info.make };
}

export function Palette() {
  const steps = useOffers();
  const hasJob = useDocument((state) => state.job !== null);
  const [search, setSearch] = useState("");
  const needOf = usePlatformRequirement();
  const canvas = useCanvasHandle();
  const add = ({ make, type }: Offer) => canvas.addStep(make, type);
  const found = findSteps(steps, search).toSorted((one, other) => Number(!!needOf(one)) - Number(!!needOf(other)));
  // What a search finds stays in its order, since Enter adds the first.
  const headingOf = (info: StepInfo) => (search.trim() ? "Matches" : info.common === null ? info.category : "Common");
  const groups = groupBy(found, (info) => [headingOf(info), needOf(info)].filter(Boolean).join(": "));

  return (
    <section className="palette" aria-label="Steps">
      <SearchInput
        id="palette-search"
        label="Search steps"
        value={search}
        onChange={setSearch}
        onKeyDown={(event) => {
          if (event.key === "Escape") setSearch("");
          if (event.key === "Enter" && search.trim() && hasJob && found[0]) {
            add(found[0]);
            setSearch("");
            canvas.focus();
          }
        }}
      />
      <div className="palette-groups" tabIndex={hasJob ? undefined : 0}>
        {groups.map(([name, infos]) => (
          <div key={name} role="group" aria-label={name}>
            <Heading category={headingOf(infos[0]!)} need={needOf(infos[0]!)} />
            {infos.map((info) => (
              <Tip key={info.key} text={info.summary} side="right">
                <button
                  type="button"
                  className="palette-step"
                  data-type={info.type}
                  data-unfit={!!needOf(info)}
                  disabled={!hasJob}
                  onPointerDown={(event) => hasJob && canvas.beginDrag(event, dragged(info))}
                  onDoubleClick={() => add(info)}
                  // A click with no count comes from the keyboard or a screen reader.
                  onClick={(event) => event.detail === 0 && add(info)}
                >
                  <StepIcon small info={info} />
                  <span className="truncate">{info.label}</span>
                </button>
              </Tip>
            ))}
          </div>
        ))}
        {found.length === 0 && <p className="sidebar-note">No step matches “{search}”.</p>}
      </div>
    </section>
  );
}

function Heading({ category, need }: { category: string; need: string | undefined }) {
  return (
    <h3 className="row">
      <span className="grow truncate">{category}</span>
      {need && (
        <span className="tag" data-tone="warning">
          {need}
        </span>
      )}
    </h3>
  );
}
