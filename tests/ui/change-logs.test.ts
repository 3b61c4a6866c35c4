// Following PostgreSQL's log: the check of its server, and the slots that jobs hold there.
import { expect, test } from "vitest";
import { expectCount, expectText, launch, openJob } from "./support/editor";
import { Engine } from "./support/engine";
import { Sandbox } from "./support/sandbox";
import { group } from "./support/served";
import { startPostgres } from "./support/servers";
import { checkScreen } from "./support/themes";

const loader = { id: "all", type: "SCHEMA_LOADER", connection: "shop" };

function addShop(sandbox: Sandbox, url: string) {
  sandbox.tutti("connection", "add", "shop", url);
  sandbox.tutti("query", "shop", "create table item (id int primary key); insert into item values (1)");
}

function follow(sandbox: Sandbox, name: string) {
  sandbox.importJob({ name, steps: [{ ...loader, changes: "log", target_schema: name }] });
  sandbox.tutti("run", name);
}

const slotsOf = (sandbox: Sandbox) =>
  sandbox.query("select slot_name from pg_replication_slots order by 1", "shop").map(({ slot_name }) => slot_name);

test("the check of a server gives the statements that make it ready", async () => {
  const urlOf = await startPostgres();
  const editor = await openJob([{ ...loader, connection: "reader", tables: [{ name: "item" }] }], (sandbox) => {
    addShop(sandbox, urlOf("postgres"));
    sandbox.tutti("query", "shop", "create role ada login in role readers; alter table item owner to ada");
    sandbox.tutti("connection", "add", "reader", urlOf("ada"));
  });
  const outcome = editor.status("Outcome of the check");
  await editor.select("all");
  await editor.settings.getByRole("group", { name: "item" }).getByRole("button").click();
  await editor.settings.getByPlaceholder("it is reloaded").waitFor();
  await expectCount(editor.button("Check the server"), 0);
  await editor.setting("changes").getByRole("combobox").selectOption("log");
  await editor.settings.getByPlaceholder("by the log").waitFor();

  await editor.button("Check the server").click();
  await expectText(outcome, "may not read the log");
  await checkScreen(editor.page, "log-check");
  for (const name of ["ALTER ROLE", "GRANT CREATE"]) {
    const statement = outcome.getByRole("group", { name });
    await statement.getByRole("button").click();
    await expectText(statement, "Copied");
    editor.sandbox.tutti("query", "shop", await editor.page.evaluate(() => navigator.clipboard.readText()));
  }
  await editor.button("Check the server").click();
  await expectText(outcome, "The server is ready");
  expect(slotsOf(editor.sandbox)).toEqual([]);
});

test("the overview lists the slots and warns of a lost one, and a designer drops them", async () => {
  const [engine, urlOf] = [new Engine(), await startPostgres()];
  const { sandbox } = engine;
  addShop(sandbox, urlOf("postgres"));
  for (const name of ["daily", "lost"]) follow(sandbox, name);
  sandbox.query(`select pg_drop_replication_slot('${slotsOf(sandbox)[1]}')::text`, "shop");
  await engine.start();
  const operator = await openJob([], (own) => engine.introduce(own, "operator"));
  await operator.command("View engine prod");
  await expectText(group(operator, "Change log slots").getByRole("alert"), "Its log is gone");
  await expectCount(operator.page.getByRole("button", { name: "Drop" }), 0);

  await engine.kill("SIGTERM");
  const editor = await launch(sandbox);
  await editor.button("Overview of runs").click();
  const slots = group(editor, "Change log slots");
  await slots.getByRole("row", { name: /daily all shop .* \d.*B/ }).waitFor();
  let asked = 0;
  editor.page.on("request", (request) => void (asked += Number(request.url().endsWith("/list_slots"))));
  await checkScreen(editor.page, "slots");
  expect(asked).toBeLessThan(2);
  for (const job of ["lost", "daily"]) {
    await editor.button(`Drop the slot of all in ${job}`).click();
    await editor.button("Drop slot").click();
    await expectCount(slots.getByRole("row", { name: job }), 0);
  }
  await expectCount(slots, 0);
  expect(slotsOf(sandbox)).toEqual([]);
});

test("deleting a job drops its slot, unless that is to stay", async () => {
  const [sandbox, urlOf] = [new Sandbox(), await startPostgres()];
  sandbox.init();
  addShop(sandbox, urlOf("postgres"));
  for (const name of ["called", "kept"]) follow(sandbox, name);
  sandbox.importJob({ name: "batch", steps: [{ id: "call", type: "JOB", job: "called" }] });
  const editor = await launch(sandbox);
  const box = editor.dialog.getByLabel("Drop the slot");
  const remove = async (name: string) => {
    await editor.page.getByRole("navigation", { name: "Jobs" }).getByText(name, { exact: true }).hover();
    await editor.pick(`Actions for ${name}`, "Delete");
    await editor.button("Delete job").click();
  };

  await remove("kept");
  await box.uncheck();
  await editor.button("Delete job").click();
  await expectCount(editor.page.getByRole("navigation", { name: "Jobs" }).getByText("kept"), 0);
  const [, kept] = slotsOf(sandbox);

  await remove("called");
  await editor.button("Delete anyway").click();
  expect(await box.isChecked()).toBe(true);
  await checkScreen(editor.page, "delete-slot");
  await editor.button("Delete job").click();
  await expect.poll(() => slotsOf(sandbox)).toEqual([kept]);
  expect(kept).toContain("kept");
  await editor.button("Overview of runs").click();
  await group(editor, "Change log slots").getByRole("row", { name: "kept" }).waitFor();
});
