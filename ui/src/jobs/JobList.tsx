import { Copy, Ellipsis, Pencil, Plus, Trash, Workflow } from "lucide-react";
import { useDocument } from "../document/store";
import { IconButton } from "../kit/Button";
import { Menu, MenuItem, MenuSeparator } from "../kit/Menu";
import { StatusIcon } from "../runs/StatusIcon";
import { NameDialog } from "./NameDialog";
import { askForName, deleteJob, openJob, useJobs } from "./store";
import "./jobs.css";

export function JobList() {
  const { jobs, naming } = useJobs();
  const open = useDocument((state) => state.job?.name);
  return (
    <nav className="jobs" aria-label="Jobs">
      <header className="sidebar-heading">
        <h2 className="eyebrow">Jobs</h2>
        <IconButton small icon={Plus} label="New job" onClick={() => askForName({ action: "new" })} />
      </header>
      <ul>
        {jobs.map(({ name, description, last_status }) => (
          <li key={name} className="job" data-open={name === open}>
            <button
              type="button"
              className="job-name"
              aria-current={name === open}
              title={description ?? name}
              onClick={() => openJob(name)}
            >
              <Workflow />
              <span className="grow truncate">{name}</span>
              {last_status && <StatusIcon status={last_status} />}
            </button>
            <Menu trigger={<IconButton small icon={Ellipsis} label={`Actions for ${name}`} />}>
              <MenuItem icon={Pencil} onSelect={() => askForName({ action: "rename", job: name })}>
                Rename…
              </MenuItem>
              <MenuItem icon={Copy} onSelect={() => askForName({ action: "duplicate", job: name })}>
                Duplicate…
              </MenuItem>
              <MenuSeparator />
              <MenuItem danger icon={Trash} onSelect={() => deleteJob(name)}>
                Delete…
              </MenuItem>
            </Menu>
          </li>
        ))}
      </ul>
      {jobs.length === 0 && <p className="sidebar-note">No jobs yet.</p>}
      {naming && <NameDialog naming={naming} />}
    </nav>
  );
}
