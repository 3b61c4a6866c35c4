import { join } from "node:path";
import { expect, test } from "vitest";
import { addBatch, release } from "./support/batch";
import { type Editor, expectCount, expectText, launch, openJob, people } from "./support/editor";
import { Engine, TOKEN_REFERENCE } from "./support/engine";
import { Sandbox } from "./support/sandbox";
import { addCrm } from "./support/servers";
import { checkScreen } from "./support/themes";

const description = (editor: Editor) => editor.settings.getByLabel("Description");
const changes = (editor: Editor) => editor.dialog.getByRole("list", { name: "Changes" });
const bar = (editor: Editor) => editor.page.getByRole("region", { name: "Engine in view" });

async function addEngine(editor: Editor, url: string, token = TOKEN_REFERENCE) {
  await editor.dialog.getByLabel("Engine name").fill("prod");
  await editor.dialog.getByLabel("Engine URL").fill(url);
  await editor.dialog.getByLabel("Token").fill(token);
  await editor.button("Add engine").click();
}

test("a job is pushed with its plan, meets someone else's change, and is pulled and rolled back", async () => {
  const engine = await new Engine().start();
  const editor = await openJob([people], (sandbox) => engine.introduce(sandbox, "designer"));
  const toast = editor.page.locator(".toast");
  const changeOnEngine = async (text: string) =>
    engine.call("save_job", { job: { ...(await engine.job()), description: text }, base_revision: null });

  await description(editor).fill("First");
  await editor.command("Push to an engine");
  await expectText(changes(editor), "job demo\nNew");
  await editor.button("Push").click();
  await expectText(toast, "Pushed to prod");
  expect((await engine.job()).description).toBe("First");

  await description(editor).fill("Mine");
  await editor.command("Push to an engine");
  await expectText(changes(editor).locator("ins"), "description: Mine");
  await changeOnEngine("Theirs");
  await editor.button("Push").click();
  await expectText(changes(editor), "Changed by admin since your last push or pull");
  await expectText(changes(editor).locator("del"), "description: Theirs");
  expect((await engine.job()).description).toBe("Theirs");
  await checkScreen(editor.page, "push-conflict");

  await editor.button("Pull instead…").click();
  await expectText(changes(editor).locator("ins"), "description: Theirs");
  await editor.button("Overwrite").click();
  await expect.poll(() => description(editor).inputValue()).toBe("Theirs");

  await changeOnEngine("Theirs again");
  await description(editor).fill("Mine again");
  await editor.command("Push to an engine");
  await editor.button("Overwrite").click();
  await expect.poll(async () => (await engine.job()).description).toBe("Mine again");

  await editor.command("View engine prod");
  await expectText(bar(editor), "designer, designer · jobs are read-only");
  await editor.button("demo").click();
  expect(await description(editor).isDisabled()).toBe(true);
  await editor.command("Revisions");
  await editor.button("Roll back to revision 3").click();
  await expect.poll(() => description(editor).inputValue()).toBe("Theirs again");
  await editor.button("Edit here").click();
  await editor.dialog.getByRole("button", { name: "Edit here" }).click();
  await description(editor).fill("Mended in place");
  await editor.button("Back to this machine").click();
  await expect.poll(() => description(editor).inputValue()).toBe("Mine again");
  expect((await engine.job()).description).toBe("Mended in place");
});

test("a run on an engine is watched through a lost connection, resumed and stopped", async () => {
  const engine = new Engine();
  addCrm(engine.sandbox);
  const line = await (await engine.start()).line();
  const sandbox = addBatch(new Sandbox());
  sandbox.env.ENGINE_TOKEN = engine.token("designer");
  const editor = await launch(sandbox);
  const { page } = editor;

  await editor.pick("Project: shop", "Engines");
  await addEngine(editor, line.url, "tutti_wrong");
  await expectText(editor.status("Outcome"), "does not know this token");
  await addEngine(editor, line.url);
  await expectText(editor.dialog.getByRole("row", { name: "prod" }), "designer, designer");
  await editor.button("Close").click();

  await editor.pick("More ways to run", "Run on prod");
  await expectText(changes(editor), "job load");
  await editor.button("Push and run").click();
  await expectText(bar(editor), "Engine prod");
  await expectText(editor.step("load"), "Running");
  expect(await page.title()).toBe("demo – Engine prod – Tutti");

  line.cut();
  await expectText(page.getByRole("alert"), "No answer from prod");
  release(engine.sandbox);
  await expect.poll(async () => (await engine.call("get_run", { run: 1 })).status).toBe("failed");
  line.mend();
  await expectText(editor.step("page"), "Failed");
  await expectText(editor.step("load"), "Failed");
  await expectCount(page.getByRole("alert"), 0);
  await editor.expand("crm");
  await editor.treeItem("customers").waitFor();
  await checkScreen(page, "engine-run");

  engine.sandbox.write("mended", "");
  await editor.button("Resume").click();
  await expectText(editor.status("Last run"), "Succeeded");
  expect(engine.sandbox.read("trace")).toBe("prepare north\npage\npublish north\n");

  engine.sandbox.remove("go");
  await editor.button("Run on prod").click();
  await expectText(editor.step("load"), "Running");
  await editor.button("Stop").click();
  await expectText(editor.status("Last run"), "Stopped");

  await editor.pick("In view: prod", "This machine");
  await editor.button("Run").waitFor();
  await expectCount(bar(editor), 0);
  await expectCount(editor.status("Last run").getByRole("button"), 0);
});

test("a bundle is exported, and its dry run tells what another project lacks", async () => {
  const source = await openJob(
    [{ id: "customers", type: "DATABASE_SOURCE", connection: "crm", table: "customers" }],
    addCrm,
  );
  const path = join(source.sandbox.home, "demo.bundle.json");
  await source.command("Export job as a bundle");
  await source.dialog.getByLabel("File").fill(path);
  await source.button("Export").click();
  await expectText(source.page.locator(".toast"), "1 job in");

  const sandbox = new Sandbox();
  sandbox.init();
  const editor = await launch(sandbox);
  const choose = (file: string) => editor.dialog.locator("input[type=file]").setInputFiles(file);
  await editor.pick("Project: shop", "Import a bundle");
  await choose(sandbox.write("notes.json", "not JSON"));
  await expectText(editor.status("Outcome"), "notes.json is not a Tutti bundle");
  await choose(path);
  await expectText(editor.dialog.locator(".problem"), "crm");
  expect(await editor.button("Import").isDisabled()).toBe(true);

  addCrm(sandbox);
  await choose(path);
  await expectCount(editor.dialog.locator('.problem[data-tone="error"]'), 0);
  await editor.button("Import").click();
  await editor.button("demo").click();
  await editor.step("customers").waitFor();
});
