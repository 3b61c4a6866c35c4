import { CloudDownload, CloudOff, Laptop, LayoutDashboard, Lock, LogOut, Pencil, Server, Users } from "lucide-react";
import { engineName, useMay } from "../api/access";
import { useEnvironments } from "../api/project";
import { useSession } from "../api/session";
import { runAction } from "../kit/actions";
import { Button } from "../kit/Button";

/** Across the whole window for as long as an engine is in view. */
export function EngineBar() {
  const view = useSession();
  const { engine, user, isUnlocked } = view;
  const environment = useEnvironments().current;
  const outage = useSession((state) => state.outage);
  const [isDesigner, isAdmin] = [useMay("apply_bundle"), useMay("list_users")];
  if (!user) return null;
  const button = (action: string, icon: typeof Server, text: string) => (
    <Button small variant="quiet" icon={icon} onClick={() => runAction(action)}>
      {text}
    </Button>
  );
  const facts = [
    engine?.url,
    environment && `environment ${environment}`,
    `${user.name}, ${user.role}`,
    isUnlocked ? "edits are saved on the engine" : "jobs are read-only",
  ];
  return (
    <>
      <section className="context-bar engine" aria-label="Engine in view">
        <Server />
        <p className="grow truncate">
          <strong>Engine {engineName(view)}</strong> · {facts.filter(Boolean).join(" · ")}
        </p>
        {button("overview.show", LayoutDashboard, "Overview")}
        {isAdmin && button("engine.users", Users, "Users")}
        {engine && button("engine.pull", CloudDownload, "Pull…")}
        {isDesigner && button("engine.unlock", isUnlocked ? Lock : Pencil, isUnlocked ? "Stop editing" : "Edit here")}
        {engine ? button("view.here", Laptop, "Back to this machine") : button("engine.signOut", LogOut, "Sign out")}
      </section>
      {outage && (
        <div className="banner" role="alert" data-tone="warning">
          <CloudOff className="toned" />
          <p className="grow copyable">
            <strong>No answer from {engineName(view)}.</strong> {outage.problems[0]?.cause}{" "}
            {outage.code === "unreachable"
              ? "This view updates when the engine answers again."
              : outage.problems[0]?.cure}
          </p>
        </div>
      )}
    </>
  );
}
