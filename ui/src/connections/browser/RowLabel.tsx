import {
  ChevronRight,
  CloudOff,
  File,
  Folder,
  KeyRound,
  Library,
  LoaderCircle,
  Plus,
  ScanEye,
  Table2,
} from "lucide-react";
import type { PointerEvent } from "react";
import { may, useMay } from "../../api/access";
import { THIS_MACHINE, titleOf, useConnections } from "../../api/connections";
import { parentFolder } from "../../api/folders";
import type { BrowseNode } from "../../api/generated";
import { useEnvironments } from "../../api/project";
import type { StepFactory } from "../../document/adding";
import { hasOpenJob, useDocument } from "../../document/store";
import { Button } from "../../kit/Button";
import { formatBytes, formatDay } from "../../kit/format";
import { SeverityIcon } from "../../kit/ProblemList";
import { useCanvasHandle } from "../../steps/CanvasContext";
import { KindIcon } from "../KindIcon";
import { canOpen, type ConnectionRow, type NodeRow, type NoteRow, readerOf, retry, type Row, toggle } from "./rows";

const ICONS = { catalog: Library, schema: Folder, table: Table2, view: ScanEye, folder: Folder, file: File };

export function RowLabel({ id, row, onUse }: { id: string; row: Row; onUse: () => void }) {
  const canvas = useCanvasHandle();
  if (row.type === "note") return <Note id={id} row={row} />;
  const reader = readerOf(row);
  if (row.type === "request") return reader && <Request id={id} make={reader} />;
  const kind = row.type === "node" ? row.node.kind : undefined;
  const isFolder = kind === "folder" || kind === "schema" || kind === "catalog";

  const onPointerDown = (event: PointerEvent) => {
    onUse();
    if (!reader || row.type !== "node" || !hasOpenJob() || !may("save_job")) return;
    const icon = (
      <span className="step-icon" data-tone="bronze">
        <NodeIcon node={row.node} />
      </span>
    );
    canvas.beginDrag(event, { icon, label: row.node.name, make: reader });
  };

  return (
    <div
      id={id}
      className="tree-label"
      data-draggable={reader !== undefined && row.type === "node"}
      onPointerDown={onPointerDown}
      // Out of habit a folder is opened by a double click, which must neither close it again nor add a step.
      onClick={(event) => (!isFolder || event.detail < 2) && toggle(row)}
      onDoubleClick={() => reader && row.type === "node" && !isFolder && canvas.addStep(reader)}
    >
      {canOpen(row) &&
        (row.branch?.loading ? (
          <LoaderCircle className="tree-toggle spin" />
        ) : (
          <ChevronRight className="tree-toggle" />
        ))}
      {kind === "file" && <span className="tree-toggle" />}
      {row.type === "connection" ? <Connection row={row} /> : <Node row={row} />}
    </div>
  );
}

function Connection({ row: { connection } }: { row: ConnectionRow }) {
  const label = useConnections().kinds.find(({ kind }) => kind === connection.kind)?.label;
  const environment = useEnvironments().current;
  return (
    <>
      <KindIcon kind={connection.kind} />
      <span className="truncate" title={connection.url}>
        {titleOf(connection.name)}
      </span>
      {connection.is_overridden && (
        <span className="tag" data-tone="note" title={`The environment ${environment} has its own`}>
          {environment}
        </span>
      )}
      {connection !== THIS_MACHINE && <span className="tree-detail truncate">{label ?? connection.kind}</span>}
    </>
  );
}

function NodeIcon({ node }: { node: BrowseNode }) {
  if (node.kind === "column")
    return node.key ? <KeyRound className="tree-key" role="img" aria-label="Key" /> : <span className="tree-key" />;
  const Icon = ICONS[node.kind];
  return <Icon role="img" aria-label={node.kind} />;
}

function Node({ row: { node, found, isPinned } }: { row: NodeRow }) {
  // What a search finds is shown without its parents, so its path tells equal names apart.
  const parent = found && node.path !== node.name ? node.path.replace(/\.("[^"]*"|[^.]*)$/, "") : undefined;
  const size = node.bytes === undefined ? undefined : formatBytes(node.bytes);
  const detail = isPinned ? parentFolder(node.path) : (parent ?? size ?? node.type);
  const changed = node.modified ? `\nChanged ${formatDay(node.modified)}` : "";
  return (
    <>
      {/* The space keeps the icon's label apart from the name, when the row is read out. */}
      <NodeIcon node={node} />{" "}
      <span className="truncate" title={node.kind === "column" ? node.name : node.path + changed}>
        {node.name}
      </span>
      {detail && (
        <span className="tree-detail truncate" data-kind={node.kind} title={detail}>
          {detail}
        </span>
      )}
    </>
  );
}

function Request({ id, make }: { id: string; make: StepFactory }) {
  const canvas = useCanvasHandle();
  const hasJob = useDocument((state) => state.job !== null);
  const mayEdit = useMay("save_job");
  return (
    <div id={id} className="tree-note tree-request">
      {hasJob && mayEdit ? (
        <Button small icon={Plus} tabIndex={-1} onClick={() => canvas.addStep(make)}>
          Add a REST step
        </Button>
      ) : (
        "A job's REST step reads it"
      )}
    </div>
  );
}

function Note({ id, row }: { id: string; row: NoteRow }) {
  const { text, problem, offline } = row;
  if (!problem)
    return (
      <p id={id} className="tree-note">
        {text}
      </p>
    );
  return (
    <div id={id} className="problem" data-tone={offline ? "warning" : "error"}>
      {offline ? <CloudOff className="toned" /> : <SeverityIcon severity="error" />}
      <div className="grow">
        <p>{text}</p>
        <p className="problem-cure">{offline ? problem.cause : problem.cure}</p>
        <Button small tabIndex={-1} onClick={() => retry(row)}>
          Try again
        </Button>
      </div>
    </div>
  );
}
