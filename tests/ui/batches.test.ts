import { expect, test } from "vitest";
import { addBatch, release } from "./support/batch";
import { openDrawn, press } from "./support/canvas";
import { type Editor, expectCount, expectText, launch, openJob } from "./support/editor";
import { Sandbox } from "./support/sandbox";

const log = ({ results }: Editor, run: number) =>
  results.getByRole("region", { name: `Run ${run}` }).getByRole("list", { name: "Log" });

test("a sub-job is opened while it runs, with its script's output", async () => {
  const editor = await launch(addBatch(new Sandbox()));
  await editor.button("Run").click();
  await editor.results.getByRole("button", { name: "load #2" }).waitFor();
  await editor.step("load").dblclick();
  await expectText(editor.step("fetch"), "Running");
  await expectText(log(editor, 2), "fetching north");
  await expectText(log(editor, 2).locator('[data-error="true"]'), "slow");
  await editor.select("fetch");
  await expectText(editor.settings.getByLabel("Output of the run"), "fetching north");

  release(editor.sandbox);
  await expectText(editor.step("verify"), "Failed");
  await expectText(editor.status("Last run"), "Failed");
  await expectText(editor.results, "running this job alone would load its rows twice");
  await editor.button("Resume batch").waitFor();
  await expectCount(editor.page.locator(".sidebar").getByRole("img", { name: "Failed" }), 2);
  await editor.results.getByRole("button", { name: "Started by load in run #1" }).click();
  await expectText(editor.step("publish"), "Skipped");

  editor.sandbox.write("mended", "");
  await editor.results.getByRole("button", { name: "load #2" }).click();
  await editor.button("Resume run #1").click();
  await expectText(editor.step("prepare"), "Not repeated");
  await expectText(editor.status("Last run"), "Succeeded");
});

test("a sub-job shows the run that its step started, and not a later one", async () => {
  const sandbox = addBatch(new Sandbox());
  release(sandbox);
  expect(() => sandbox.tutti("run", "demo")).toThrow();
  sandbox.write("mended", "");
  sandbox.tutti("run", "load");
  const editor = await launch(sandbox);
  await expectText(editor.step("load"), "Failed");
  await editor.select("load");
  await press(editor, "j");
  await expectText(log(editor, 2), "Run failed");
  await expectText(editor.step("verify"), "Failed");
  await expectText(editor.status("Last run"), "Succeeded");
});

test("a sensor says what it waits for, and a sub-job that is opened early shows its run once that starts", async () => {
  const editor = await openDrawn(
    {
      steps: [
        { id: "arrived", type: "FILE_WATCH", directory: "incoming", interval: "50ms" },
        { id: "load", type: "JOB", after: ["arrived"], job: "load" },
      ],
    },
    { name: "load", steps: [{ id: "say", type: "SHELL_SCRIPT", script: "echo loading" }] },
  );
  await editor.button("Run").click();
  await expectText(editor.step("arrived"), "There is no folder incoming.");
  await editor.select("load");
  await editor.button("Open load").click();
  await editor.step("say").waitFor();
  editor.sandbox.write("incoming/done", "");
  await expectText(log(editor, 2), "loading");
});

test("the log stays at the end of a script's output", async () => {
  const script = "seq 100; until [ -e go ]; do sleep 0.05; done; seq 101 200; sleep 600";
  const editor = await openJob([{ id: "count", type: "SHELL_SCRIPT", script }]);
  await editor.button("Run").click();
  await expectText(log(editor, 1), "100");
  release(editor.sandbox);
  await expectText(log(editor, 1), "200");
  const detail = editor.results.getByRole("region", { name: "Run 1" });
  expect(await detail.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight)).toBeLessThan(2);
  await editor.button("Stop").click();
  await expectText(editor.status("Last run"), "Stopped");
});

test("a failed run is resumed on its connection and with its variables, and repeats nothing", async () => {
  const sandbox = addBatch(new Sandbox());
  sandbox.tutti("connection", "add", "trial", "duckdb:trial.duckdb");
  release(sandbox);
  const editor = await launch(sandbox);
  await editor.canvas.waitFor();
  await editor.command("Run with options");
  await editor.dialog.getByLabel("REGION").fill("south");
  await editor.dialog.getByLabel("Connection").selectOption("trial");
  await editor.dialog.getByLabel("Allow outside steps").check();
  await editor.button("Start run").click();
  await expectText(editor.status("Last run"), "Failed");

  sandbox.write("mended", "");
  await editor.button("Resume").click();
  await expectText(editor.status("Last run"), "Succeeded");
  expect(sandbox.read("trace")).toBe("prepare south\npage\npublish south\n");
  await expectCount(editor.button("Resume"), 0);
  await editor.results.getByRole("button", { name: "Resumes run #1" }).click();
  await expectText(editor.step("load"), "Failed");
});

test("a job's cycle and its limit on parallel steps are set and checked", async () => {
  const editor = await openJob([]);
  await editor.settings.getByLabel("Cycle").fill("fortnight");
  await expectText(editor.setting("cycle"), "is not a cycle");
  await editor.settings.getByLabel("Cycle").fill("15m");
  await editor.settings.getByLabel("Steps at once").fill("0");
  await expectText(editor.setting("max_parallel"), "can run at once");
  await editor.settings.getByLabel("Steps at once").fill("2");
  await expect.poll(() => editor.stored()).toMatchObject({ cycle: "15m", max_parallel: 2 });
  await expectCount(editor.settings.locator(".problem"), 0);
});
