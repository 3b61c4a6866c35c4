import { expect, test } from "vitest";
import type { StepInfo } from "../../ui/src/api/generated";
import { expectCount, expectText, openJob } from "./support/editor";
import { brokenServer, startMongodb } from "./support/servers";

test("every step, and each of the other systems, has its own icon and is added from its form", async () => {
  const { port } = await brokenServer("hangs up");
  const editor = await openJob([]);
  const { page, dialog, sandbox } = editor;
  const steps: StepInfo[] = JSON.parse(sandbox.tutti("steps", "--format", "json"));
  await expectCount(page.locator(".palette-step"), steps.length);
  await expectCount(page.locator(".palette-step .lucide-box"), 0);

  const urls = {
    sqlserver: `sqlserver://ada@127.0.0.1:${port}/shop`,
    oracle: `oracle://ada@127.0.0.1:${port}/shop`,
    db2: `db2://ada@127.0.0.1:${port}/shop`,
    hana: `hana://ada@127.0.0.1:${port}/shop`,
    jdbc: `jdbc:h2:tcp://127.0.0.1:${port}/shop`,
    mongodb: `mongodb://127.0.0.1:${port}/shop`,
    salesforce: `salesforce://127.0.0.1:${port}?client_id=app&client_secret=\${env:SECRET}`,
    api: `https://127.0.0.1:${port}/v1`,
  };
  await editor.showTab("Connections");
  for (const [kind, url] of Object.entries(urls)) {
    await editor.button("New connection").click();
    await page.evaluate((text) => navigator.clipboard.writeText(text), url);
    await dialog.getByPlaceholder("Paste a URL").press("ControlOrMeta+v");
    await expect.poll(() => dialog.getByLabel("Connection name").inputValue()).toBe(kind);
    await editor.button("Add connection").click();
    await editor.treeItem(kind).locator(".step-icon > svg:not(.lucide-database)").waitFor();
    expect(sandbox.tutti("connection", "list")).toContain(url.split("?")[0]);
  }
});

test("a collection of MongoDB is picked, filtered and previewed", async () => {
  const url = await startMongodb();
  const editor = await openJob([{ id: "source", type: "DATA_SOURCE" }], (sandbox) => {
    const documents = [
      { _id: 1, status: "paid" },
      { _id: 2, status: "draft" },
    ];
    sandbox.tutti("connection", "add", "documents", url);
    sandbox.tutti("query", "documents", JSON.stringify({ insert: "orders", documents }));
  });
  await editor.select("source");
  for (const [setting, name] of Object.entries({ connection: "documents", collection: "orders" })) {
    await editor.setting(setting).getByRole("combobox").click();
    await editor.page.getByRole("option", { name }).click();
  }
  const filter = editor.setting("filter");
  await filter.getByRole("textbox").fill("{status: paid}");
  await expectText(filter.locator(".problem"), "This is not JSON");
  await filter.getByRole("textbox").fill('{\n  "status": "paid"\n}');
  await editor.button("Preview on documents").click();
  await expect.poll(editor.rows).toEqual([["1", "paid"]]);
});
