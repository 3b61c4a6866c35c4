import { Lock } from "lucide-react";
import { environmentInUse, useEnvironments } from "../api/project";

export function EnvironmentBar() {
  const environment = environmentInUse(useEnvironments());
  if (!environment?.protected) return null;
  return (
    <section className="context-bar protected" aria-label="Protected environment">
      <Lock />
      <p className="grow truncate">
        <strong>{environment.name} is protected.</strong> Previews and runs use its connections. You confirm each manual
        run, test or statement that writes.
      </p>
    </section>
  );
}
