import {
  Bookmark,
  BookOpen,
  ChevronsUpDown,
  Download,
  FileCode,
  Folder,
  FolderInput,
  FolderOutput,
  FolderPlus,
  GitBranch,
  GitCompareArrows,
  Layers,
  Package,
  PackageOpen,
  Server,
  ShieldCheck,
  Upload,
  Variable,
} from "lucide-react";
import { isServed } from "../api/access";
import { useFiles } from "../api/project";
import { useSession } from "../api/session";
import { ActionItem } from "../kit/ActionItem";
import { Logo } from "../kit/Logo";
import { Menu, MenuItem, MenuLabel, MenuSeparator } from "../kit/Menu";
import { showWelcome, switchProject } from "../session/project";

export function ProjectMenu() {
  const app = useSession((state) => state.app);
  const isInGit = useFiles().git;
  const hasProjects = !useSession(isServed);
  const others = app?.recent.filter(({ path }) => path !== app.project?.path) ?? [];
  const trigger = (
    <button
      type="button"
      className="project-menu"
      aria-label={`Project: ${app?.project?.name}`}
      title={app?.project?.path}
    >
      <Logo size={24} />
      <span className="truncate">{app?.project?.name}</span>
      {isInGit && <GitBranch role="img" aria-label="Kept in git" />}
      <ChevronsUpDown />
    </button>
  );
  return (
    <Menu trigger={trigger}>
      {others.length > 0 && (
        <>
          <MenuLabel>Recent projects</MenuLabel>
          {others.map(({ name, path }) => (
            <MenuItem key={path} icon={Folder} detail={path} onSelect={() => switchProject(path)}>
              {name}
            </MenuItem>
          ))}
          <MenuSeparator />
        </>
      )}
      {hasProjects && (
        <>
          <MenuItem icon={FolderPlus} onSelect={showWelcome}>
            Create or open a project…
          </MenuItem>
          <MenuSeparator />
        </>
      )}
      <ActionItem id="state.variables" icon={Variable} />
      <ActionItem id="state.environments" icon={Layers} />
      <ActionItem id="state.watermarks" icon={Bookmark} />
      <ActionItem id="engine.list" icon={Server} />
      {!isInGit && <ActionItem id="state.git" icon={GitBranch} />}
      <MenuSeparator />
      <ActionItem id="quality.page" icon={ShieldCheck} />
      <ActionItem id="quality.catalogs" icon={BookOpen} />
      <ActionItem id="quality.diff" icon={GitCompareArrows} />
      <MenuSeparator />
      <ActionItem id="transfer.import" icon={Upload} />
      <ActionItem id="transfer.importSql" icon={FileCode} />
      <ActionItem id="transfer.importDbt" icon={FolderInput} />
      <ActionItem id="transfer.exportProject" icon={Download} />
      <ActionItem id="transfer.exportDbt" icon={FolderOutput} />
      <ActionItem id="bundle.import" icon={PackageOpen} />
      <ActionItem id="bundle.exportAll" icon={Package} />
    </Menu>
  );
}
