import {
  Copy,
  Ellipsis,
  Eye,
  FolderSearch,
  GitCompareArrows,
  Pencil,
  Plus,
  RefreshCw,
  Settings2,
  ShieldCheck,
  Trash,
  X,
} from "lucide-react";
import { useMay } from "../../api/access";
import { BUILT_IN, isCluster, kindOf, THIS_MACHINE, useConnections } from "../../api/connections";
import { useDocument } from "../../document/store";
import { IconButton } from "../../kit/Button";
import { Menu, MenuItem, MenuSeparator } from "../../kit/Menu";
import { showDialog } from "../../shell/dialogs";
import { previewTable } from "../../shell/layout";
import { useCanvasHandle } from "../../steps/CanvasContext";
import { editConnection, removeConnection } from "../actions";
import { openBranch, unpinFolder } from "../tree";
import { canOpen, type ConnectionRow, hasMetadata, isApi, nameOf, type NodeRow, readerOf, tableOf } from "./rows";

type Props = { row: ConnectionRow | NodeRow; active: boolean; open: boolean; onOpenChange: (open: boolean) => void };

export function RowActions({ row, active, ...menu }: Props) {
  const { connection, path } = row.source;
  const canvas = useCanvasHandle();
  const name = nameOf(row);
  const [table, reader] = [tableOf(row), readerOf(row)];
  const hasJob = useDocument((state) => state.job !== null);
  const [mayEdit, mayConnect] = [useMay("save_job"), useMay("save_connection")];
  const isEditable =
    mayConnect && row.type === "connection" && connection !== BUILT_IN && connection !== THIS_MACHINE.name;
  const tabIndex = active ? 0 : -1;
  return (
    <div className="tree-actions" data-open={menu.open}>
      {table && (
        <IconButton
          small
          icon={Eye}
          label={`Preview ${name}`}
          tabIndex={tabIndex}
          onClick={() => previewTable(table)}
        />
      )}
      <Menu {...menu} trigger={<IconButton small icon={Ellipsis} label={`Actions for ${name}`} tabIndex={tabIndex} />}>
        {table && (
          <MenuItem icon={Eye} detail="Enter" onSelect={() => previewTable(table)}>
            Preview rows
          </MenuItem>
        )}
        {table && (
          <MenuItem icon={GitCompareArrows} onSelect={() => showDialog("diff", { old: table })}>
            Compare with another table…
          </MenuItem>
        )}
        {reader && mayEdit && (
          <MenuItem icon={Plus} detail="Shift+Enter" disabled={!hasJob} onSelect={() => canvas.addStep(reader)}>
            {isApi(row) ? "Add a REST step" : "Add to job"}
          </MenuItem>
        )}
        {canOpen(row) && !hasMetadata(row) && !isApi(row) && (
          <MenuItem icon={RefreshCw} onSelect={() => openBranch(row.id, row.source)}>
            Reload
          </MenuItem>
        )}
        {hasMetadata(row) && (
          <MenuItem icon={RefreshCw} onSelect={() => showDialog("refreshMetadata", { connection, path })}>
            Refresh metadata
          </MenuItem>
        )}
        {row.type === "node" && row.isPinned && (
          <MenuItem icon={X} onSelect={() => unpinFolder(connection, row.node.path)}>
            Hide this folder
          </MenuItem>
        )}
        {row.type === "connection" && <PlatformItems name={connection} isSearched={!!row.source.search} />}
        {isEditable && <MenuSeparator />}
        {isEditable && <ConnectionItems name={name} />}
      </Menu>
    </div>
  );
}

function PlatformItems({ name, isSearched }: { name: string; isSearched: boolean }) {
  const known = useConnections();
  const mayVerify = useMay("verify_connection");
  return (
    <>
      {/* A search shows only tables. */}
      {isCluster(known, name) && !isSearched && (
        <MenuItem icon={FolderSearch} onSelect={() => showDialog("connection", { action: "browse", name })}>
          Browse folder…
        </MenuItem>
      )}
      {mayVerify && kindOf(known, name)?.is_platform && (
        <MenuItem icon={ShieldCheck} onSelect={() => showDialog("connection", { action: "verify", name })}>
          Verify…
        </MenuItem>
      )}
    </>
  );
}

function ConnectionItems({ name }: { name: string }) {
  return (
    <>
      <MenuItem icon={Settings2} onSelect={() => editConnection(name)}>
        Edit…
      </MenuItem>
      <MenuItem icon={Pencil} onSelect={() => showDialog("connection", { action: "rename", name })}>
        Rename…
      </MenuItem>
      <MenuItem icon={Copy} onSelect={() => showDialog("connection", { action: "duplicate", name })}>
        Duplicate…
      </MenuItem>
      <MenuSeparator />
      <MenuItem danger icon={Trash} onSelect={() => removeConnection(name)}>
        Remove…
      </MenuItem>
    </>
  );
}
