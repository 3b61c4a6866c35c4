import { useMay } from "../api/access";
import { BUILT_IN, useConnections } from "../api/connections";
import type { EnvironmentInfo } from "../api/generated";
import { Labelled } from "../forms/Labelled";
import { Button } from "../kit/Button";
import { switchEnvironment } from "../session/environment";
import { showDialog } from "../shell/dialogs";
import { editConnection, removeConnection } from "./actions";

/** An environment's connections can be read and changed only while it is in use. */
export function EnvironmentConnections({ environment, isInUse }: { environment: EnvironmentInfo; isInUse: boolean }) {
  const { name, connections: own } = environment;
  const connections = useConnections().connections.filter((each) => each.name !== BUILT_IN);
  const maySwitch = useMay("use_environment");
  if (!isInUse) {
    return (
      <Labelled label="Connections">
        <div className="row">
          <p className="grow faint">
            {own.length > 0
              ? `It has its own: ${own.join(", ")}.`
              : "Apart from local, this environment uses the project's connections."}
          </p>
          {maySwitch && (
            <Button small onClick={() => switchEnvironment(name)}>
              Switch to {name} to change them
            </Button>
          )}
        </div>
      </Labelled>
    );
  }
  return (
    <Labelled
      label="Connections"
      help="Jobs refer to a connection by name. An environment can point that name at another server."
    >
      <table className="listing" aria-label="Connections">
        <tbody>
          {connections.map((each) => (
            <tr key={each.name}>
              <th scope="row">{each.name}</th>
              <td className="mono faint">{each.url}</td>
              <td className="listing-actions">
                <span className="tag" data-tone={each.is_overridden ? "note" : "quiet"}>
                  {each.is_overridden ? "Its own" : "The project's"}
                </span>{" "}
                {each.is_overridden && (
                  <Button small variant="quiet" onClick={() => removeConnection(each.name)}>
                    Remove…
                  </Button>
                )}
                <Button small variant="quiet" onClick={() => editConnection(each.name)}>
                  {each.is_overridden ? "Edit…" : "Override…"}
                </Button>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <div>
        <Button small onClick={() => showDialog("connection", { action: "new" })}>
          Add one for {name} alone…
        </Button>
      </div>
    </Labelled>
  );
}
