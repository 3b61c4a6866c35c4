import { BookOpen, Plus } from "lucide-react";
import { useState } from "react";
import type { CatalogsInfo } from "../api/generated";
import { Button } from "../kit/Button";
import { EmptyState } from "../kit/EmptyState";
import { isEqual } from "../kit/equality";
import { groupBy } from "../kit/format";
import { MasterDetail } from "../kit/MasterDetail";
import { confirmAction } from "../kit/notices";
import type { EntryCatalog } from "../shell/dialogs";
import { changeCatalogs, useCatalogsRefusal } from "./catalogs";
import { type Draft, entriesOf, NOUNS, schemaOf, withEntry, withoutEntry } from "./entries";
import { EntryForm } from "./EntryForm";

type Props = {
  info: CatalogsInfo;
  catalog: EntryCatalog;
  /** Set while there are changes that are not saved. */
  edits: Draft | null;
  onEdit: (edits: Draft | null) => void;
  /** Does this, unless the user stays with those changes. */
  leave: (then: () => void) => void;
};

const NEW: Draft = { original: null, name: "", settings: {} };

export function EntryCatalogTab({ info, catalog, edits, onEdit, leave }: Props) {
  /** Null for a new entry. */
  const [chosen, setChosen] = useState<string | null>();
  const mayEdit = useCatalogsRefusal() === null;
  const [entries, noun] = [entriesOf(info, catalog), NOUNS[catalog]];
  const entry = chosen === null ? undefined : (entries.find(({ name }) => name === chosen) ?? entries[0]);
  const saved = entry ? { original: entry.name, name: entry.name, settings: entry.settings } : NEW;
  const draft = edits ?? saved;

  const save = async () => {
    const name = draft.name.trim();
    await changeCatalogs((catalogs) => withEntry(catalogs, catalog, { ...draft, name }));
    setChosen(name);
    onEdit(null);
  };
  const remove = async () => {
    const description = entry?.isBuiltIn
      ? "This project's changes to it are lost."
      : "Steps that name it get an error. Its past results are kept.";
    if (!(await confirmAction({ title: `Remove ${saved.name}?`, description, action: `Remove ${noun}` }))) return;
    await changeCatalogs((catalogs) => withoutEntry(catalogs, catalog, saved.name));
    onEdit(null);
  };

  const groups = groupBy(entries, ({ group }) => group).map(([title, own]) => ({
    title,
    entries: own.map(({ name }) => ({ key: name, name })),
  }));
  const add = (
    <Button icon={Plus} disabled={chosen === null} onClick={() => leave(() => setChosen(null))}>
      New {noun}
    </Button>
  );
  return (
    <MasterDetail
      label="Entries"
      groups={groups}
      chosen={entry?.name}
      onChoose={(name) => name !== entry?.name && leave(() => setChosen(name))}
      tools={mayEdit && add}
    >
      {entry || chosen === null ? (
        <EntryForm
          key={saved.name}
          schema={schemaOf(info, catalog)}
          draft={draft}
          entry={entry}
          isEdited={edits !== null}
          onChange={(next) => onEdit(isEqual(next, saved) ? null : next)}
          onSave={save}
          onRemove={remove}
        />
      ) : (
        <EmptyState icon={BookOpen} title={`The catalog has no ${noun}s yet`}>
          Any job can run a catalog entry by its name or by the name of its group.
        </EmptyState>
      )}
    </MasterDetail>
  );
}
