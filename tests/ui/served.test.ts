// The page that `tutti serve` itself gives to a browser.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addBatch, release } from "./support/batch";
import { expectCount, expectText, openPage } from "./support/editor";
import { Engine } from "./support/engine";
import { group, signIn } from "./support/served";
import { checkScreen } from "./support/themes";

const MARKUP = "<img src=x onerror=alert(1)>";

test("a viewer signs in, watches runs, and is offered nothing that changes them", async () => {
  const engine = new Engine();
  addBatch(engine.sandbox).importJob({
    name: "nightly",
    schedule: "0 0 29 2 *",
    steps: [{ id: "shout", type: "SHELL_SCRIPT", script: `echo '${MARKUP}' >&2; exit 1` }],
  });
  await engine.start();
  const editor = await openPage(engine.sandbox, engine.url);
  const { page } = editor;

  await signIn(editor, "tutti_wrong");
  await expectText(page.locator(".problem"), "does not know this token");
  await checkScreen(page, "sign-in");
  await signIn(editor, engine.token("viewer"));
  await expectText(group(editor, "Upcoming"), "nightly");
  for (const job of ["nightly", "demo"]) await engine.call("start_run", { job, variables: {} });
  await expectText(group(editor, "Running"), "demo");
  await expectText(group(editor, "Failed"), "nightly");
  await checkScreen(page, "overview");
  await expectCount(page.getByRole("button", { name: /^(Stop|Resume|New job|Edit here|Users)/ }), 0);

  await group(editor, "Failed").getByRole("button", { name: "nightly" }).click();
  await expectText(editor.results.getByRole("list", { name: "Log" }), MARKUP);
  await page.reload();
  await group(editor, "Running").getByRole("button", { name: "demo" }).click();
  await expectText(editor.step("load"), "Running");

  await editor.select("prepare");
  expect(await editor.settings.getByLabel("Label").isDisabled()).toBe(true);
  await page.keyboard.press("Delete");
  await editor.showTab("Preview");
  await expectText(editor.results, "designer");
  await checkScreen(page, "viewer");
  await expectCount(editor.step("prepare"), 1);
  release(engine.sandbox);
  await expectText(editor.step("page"), "Failed");
  await expectText(editor.status("Last run"), "Failed");
  await expectCount(page.getByRole("button", { name: /^(Run|Resume|Stop)$/ }), 0);
  const asked = await engine.call("audit_log", { limit: 100 });
  expect(asked.filter(({ user }) => user === "viewer")).toEqual([]);

  await engine.call("revoke_user", { name: "viewer" });
  await expectText(page.locator(".sign-in .problem"), "revoked");
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage, document.cookie]))).not.toContain(
    "tutti_",
  );
});

test("an admin adds an operator, who resumes a run after the engine was killed", async () => {
  const engine = new Engine();
  addBatch(engine.sandbox);
  await engine.start();
  const editor = await openPage(engine.sandbox, engine.url);
  const { page } = editor;

  await signIn(editor, engine.token("admin"));
  await editor.button("Users").click();
  await editor.dialog.getByLabel("User name").fill("night shift");
  await editor.dialog.getByLabel("Role").selectOption("operator");
  await editor.button("Add user").click();
  const token = await editor.status("New token").locator(".mono").innerText();
  await editor.button("Close").click();
  await editor.button("Sign out").click();

  await signIn(editor, token);
  await editor.button("demo").click();
  await editor.button("Run").click();
  await expectText(editor.step("load"), "Running");
  await engine.kill();
  await expectText(page.getByRole("alert"), "No answer from");
  release(engine.sandbox);
  engine.sandbox.write("mended", "");
  await engine.start();
  await expectText(editor.status("Last run"), "Interrupted");
  await editor.button("Overview").click();
  await editor.button("Resume demo").click();
  await expectText(editor.status("Last run"), "Succeeded");
  expect(engine.sandbox.read("trace")).toBe("prepare north\npublish north\n");
  await editor.button("Sign out").click();

  await signIn(editor, engine.token("admin"));
  await editor.button("Users").click();
  await editor.button("Revoke night shift").click();
  await editor.button("Revoke token").click();
  await expectText(editor.dialog.getByRole("row", { name: "night shift" }), "Revoked");
  await checkScreen(page, "users");
  await editor.showTab("Audit log");
  await editor.dialog.getByRole("searchbox").fill("night shift start");
  await expectCount(editor.dialog.getByRole("row", { name: "Start run demo Done" }), 2);
  await editor.button("Back up…").click();
  const backup = join(engine.sandbox.home, "backup");
  await page.getByLabel("Folder").fill(backup);
  await editor.button("Back up").click();
  await expectText(page.locator(".toast"), "was backed up");
  expect(existsSync(join(backup, "tutti.db"))).toBe(true);
});
