import { expect, test } from "vitest";
import { statementsIn } from "./changeLogs";

test.each([
  ["Run ALTER SYSTEM SET wal_level = logical, and restart it.", ["ALTER SYSTEM SET wal_level = logical"]],
  ["Run ALTER ROLE a REPLICATION. On RDS, run GRANT b TO a.", ["ALTER ROLE a REPLICATION", "GRANT b TO a"]],
  ['Give it a key, or run ALTER TABLE s."this and. that" SET LOGGED.', ['ALTER TABLE s."this and. that" SET LOGGED']],
  ["Run GRANT RELOAD, SELECT ON *.* TO 'a'@'%'.", ["GRANT RELOAD, SELECT ON *.* TO 'a'@'%'"]],
  ["Connect to its primary, and run the job.", []],
])("the statements of: %s", (cure, statements) => expect(statementsIn(cure)).toEqual(statements));
