import {
  Boxes,
  Cloud,
  Coffee,
  Contact,
  Cpu,
  Cylinder,
  Database,
  Globe,
  HardDrive,
  Leaf,
  type LucideIcon,
  Monitor,
  Server,
  ServerCog,
  Snowflake,
  Sparkle,
  SquareTerminal,
  Warehouse,
} from "lucide-react";
import { isFile, THIS_MACHINE, useConnections } from "../api/connections";

const TONES = ["note", "bronze", "gold", "succeeded", "silver"];
const ICONS: Record<string, LucideIcon> = {
  [THIS_MACHINE.kind]: Monitor,
  db2: Boxes,
  hana: Cpu,
  hdfs: Server,
  https: Globe,
  jdbc: Coffee,
  mongodb: Leaf,
  oracle: Cylinder,
  redshift: Warehouse,
  salesforce: Contact,
  snowflake: Snowflake,
  spark: Sparkle,
  sqlserver: ServerCog,
  ssh: SquareTerminal,
};

/** A kind's own icon, or else a server, a file or a store, on a tile whose colour tells the kinds apart. */
export function KindIcon({ kind }: { kind: string }) {
  const kinds = useConnections().kinds;
  const index = kinds.findIndex((each) => each.kind === kind);
  const isStore = kind === THIS_MACHINE.kind || kinds[index]?.is_store;
  const Icon = ICONS[kind] ?? (isStore ? Cloud : isFile(kinds[index]) ? HardDrive : Database);
  return (
    <span className="step-icon small" data-tone={isStore ? "control" : (TONES[index % TONES.length] ?? "unknown")}>
      <Icon />
    </span>
  );
}
