import * as Tabs from "@radix-ui/react-tabs";
import { useState } from "react";
import { catalogsQuery } from "../api/catalogs";
import { useReply } from "../api/useReply";
import { ProblemList } from "../kit/ProblemList";
import { Sheet } from "../kit/Sheet";
import { useEdits } from "../kit/useEdits";
import type { CatalogTab } from "../shell/dialogs";
import { useCatalogsRefusal } from "./catalogs";
import type { Draft } from "./entries";
import { EntryCatalogTab } from "./EntryCatalogTab";
import { PersonalColumns } from "./PersonalColumns";
import "./catalogs.css";

export function CatalogsSheet({ first, onClose }: { first: CatalogTab; onClose: () => void }) {
  const { data: info, error } = useReply(catalogsQuery);
  const [tab, setTab] = useState(first);
  const refusal = useCatalogsRefusal();
  const editing = useEdits<Draft>();

  return (
    <Sheet
      title="Quality catalogs"
      description={
        refusal ? `Read-only. ${refusal}` : "All jobs share these catalogs. An export or a push includes their entries."
      }
      onClose={() => editing.leave(onClose)}
    >
      <Tabs.Root
        className="sheet-tabs"
        activationMode="manual"
        value={tab}
        onValueChange={(next) => editing.leave(() => setTab(next as CatalogTab))}
      >
        <Tabs.List className="tabs" aria-label="Catalogs">
          <Tabs.Trigger value="control_tests">Control tests</Tabs.Trigger>
          <Tabs.Trigger value="metrics">Metrics</Tabs.Trigger>
          <Tabs.Trigger value="personal">Personal data</Tabs.Trigger>
        </Tabs.List>
        <Tabs.Content value={tab} tabIndex={-1}>
          {error ? (
            <div className="sheet-note">
              <ProblemList problems={error.problems} />
            </div>
          ) : !info ? null : tab === "personal" ? (
            <PersonalColumns personal={info.catalogs.personal} />
          ) : (
            <EntryCatalogTab key={tab} info={info} catalog={tab} {...editing} />
          )}
        </Tabs.Content>
      </Tabs.Root>
    </Sheet>
  );
}
