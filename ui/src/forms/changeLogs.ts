// The setting by which a step follows its source's log of changes.
import { isAlike, type JsonObject, textOf } from "../document/schema";

export const CHANGES = "changes";
export const LOG = "log";

export const followsLog = (settings: JsonObject) => isAlike(textOf(settings[CHANGES]), LOG);

/** Up to where its sentence goes on, or ends. A name in quotes may hold anything. */
const STATEMENT = /\b[Rr]un ((?:ALTER|GRANT|SET) (?:"[^"]*"|'[^']*'|`[^`]*`|[^"'`])+?)(?=,? and |\.(?:\s|$))/g;

/** Those that a problem's cure says to run. */
export const statementsIn = (cure: string) => Array.from(cure.matchAll(STATEMENT), ([, statement = ""]) => statement);
