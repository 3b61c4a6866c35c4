import type { HostKey } from "../api/generated";
import { Button } from "../kit/Button";
import { Notice } from "../kit/Notice";
import { SeverityIcon } from "../kit/ProblemList";

/** A changed key has no button: it is accepted only by typing its fingerprint. */
export function HostKeyNotice({ hostKey, onAccept }: { hostKey: HostKey; onAccept: () => void }) {
  const { verdict, algorithm, fingerprint } = hostKey;
  if (verdict === "known") return <Notice>The server's key is the trusted one.</Notice>;
  const isChanged = verdict === "changed";
  const severity = isChanged ? "error" : "warning";
  return (
    <div className="problem host-key" data-tone={severity}>
      <SeverityIcon severity={severity} />
      <div className="grow">
        <p>
          The server's key ({algorithm}) {isChanged ? "has changed, and is refused." : "is not known yet."}
        </p>
        <p className="mono copyable">{fingerprint}</p>
        <p className="problem-cure">
          {isChanged
            ? "Another machine may be posing as the server. Enter this host key only if the server's administrator confirms it."
            : "Accept the key only if it matches the fingerprint from the server's administrator."}
        </p>
      </div>
      {!isChanged && (
        <Button small onClick={onAccept}>
          Accept this key
        </Button>
      )}
    </div>
  );
}
