// Setting up a REST step: from a pasted request, by its reply, and from the tree of connections.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Locator } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { diagram } from "./support/canvas";
import { type Editor, expectCount, expectText, openJob } from "./support/editor";
import { checkScreen } from "./support/themes";

const thing = (id: number) => `{"id": ${id}, "serial": 900719925474099${id}, "name": "<b>n${id}</b>"}`;
const things = (...ids: number[]) => `[${ids.map(thing).join()}]`;

const REPLIES: Record<string, string> = {
  "/v1/things": `{"data": {"things": ${things(1, 2, 3, 4, 5)}, "makers": [{"id": 1}]},
    "has_more": true, "next_cursor": "c5"}`,
  "/v1/things?cursor=c5": `{"data": {"things": ${things(6)}, "makers": []}, "has_more": false, "next_cursor": null}`,
  "/v1/linked": things(1),
  "/v1/long": `{"items": [{"text": "${"a".repeat(5_000_000)}"}]}`,
};

/** It keeps the path and the authorization of each request, and never answers `/v1/silent`. */
async function startApi() {
  const seen: string[] = [];
  const server = createServer(({ url = "", headers }, response) => {
    seen.push([url, headers.authorization].filter(Boolean).join(" "));
    if (url === "/v1/silent") return void response.on("close", () => seen.push("hung up"));
    const link = url === "/v1/linked" ? { link: '</v1/linked?page=2>; rel="next"' } : {};
    response.writeHead(url in REPLIES ? 200 : 404, { "content-type": "application/json", ...link });
    response.end(REPLIES[url] ?? '{"error": "no such thing"}');
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

async function paste(editor: Editor, into: Locator, text: string) {
  await editor.page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await into.press("ControlOrMeta+v");
}

const array = (editor: Editor, path: string) => editor.settings.locator(`[data-path="${path}"] .reply-array`);
const pathBox = (editor: Editor) => editor.setting("path").getByRole("textbox");

function openRest(url: string, settings: object) {
  const step = { id: "things", type: "REST", connection: "shop", ...settings };
  return openJob([step], (sandbox) => sandbox.tutti("connection", "add", "shop", `${url}/v1`));
}

test("a curl command that is pasted on the canvas becomes a step and a connection, whose pages are read", async () => {
  const api = await startApi();
  const editor = await openJob([], (sandbox) => void (sandbox.env.SHOP_TOKEN = "t0ps3cret"));
  const { dialog, settings } = editor;
  const outcome = editor.status("Outcome of the request");
  const reply = settings.getByRole("group", { name: "Reply" });
  await paste(editor, diagram(editor), `curl ${api.url}/v1/things \\\n -H 'Authorization: Bearer t0ps3cret'`);
  expect(await dialog.getByLabel("Bearer token").inputValue()).toBe("t0ps3cret");
  expect(await dialog.getByLabel("URL", { exact: true }).inputValue()).toBe(api.url);
  await checkScreen(editor.page, "pasted-connection");
  // The sandbox has no keychain.
  await dialog.getByLabel("Bearer token").fill("${env:SHOP_TOKEN}");
  await dialog.getByLabel("URL", { exact: true }).fill(`${api.url}/v1`);
  await editor.button("Add connection").click();
  await expect.poll(() => editor.storedSettings("rest")).toEqual({ connection: "api", path: "/things" });
  await editor.button("Preview on api").waitFor();
  await checkScreen(editor.page, "rest");
  expect(api.seen).toEqual([]);

  await editor.button("Send request").click();
  await expectText(outcome, "several arrays");
  expect(api.seen).toEqual(["/v1/things Bearer t0ps3cret"]);
  await array(editor, "$.data.things").click();
  await expectText(reply.getByRole("button", { pressed: true }), "5 elements");
  await expectText(outcome, "The step has changed");
  await editor.button("Send request").click();
  await expectText(reply, '"<b>n1</b>"');
  await editor.button("Contents of $.data.things[2]").click();
  await expectText(reply, "9007199254740993");
  await expectText(reply, "and 2 more");
  await editor.button("Accept").scrollIntoViewIfNeeded();
  await checkScreen(editor.page, "reply");
  await editor.button("Accept").click();
  await expect
    .poll(() => editor.storedSettings("rest"))
    .toMatchObject({ rows: "$.data.things", paging: { kind: "cursor", next: "$.next_cursor" } });
  await expectCount(editor.button("Accept"), 0);
  expect(api.seen).toHaveLength(2);

  await editor.button("Preview on api").click();
  await expect.poll(async () => (await editor.rows()).map(([id]) => id).join()).toBe("1,2,3,4,5,6");
  for (let edits = 0; edits < 3; edits++) await editor.button("Undo").click();
  await expectCount(editor.steps(), 0);
});

test("a pasted request replaces the step's own as one edit, and its secrets never reach the job", async () => {
  const [api, other] = [await startApi(), await startApi()];
  const first = { path: "/old", body: "{}", rows: "$.data" };
  const editor = await openRest(api.url, first);
  const expectSettings = (settings: object) => expect.poll(() => editor.storedSettings("things")).toEqual(settings);
  const box = editor.settings.getByLabel("Paste a URL or a curl command");
  await editor.select("things");
  await paste(editor, pathBox(editor), `${api.url}/v1/things?state=all`);
  await expectSettings({ connection: "shop", path: "/things", query: { state: "all" }, rows: "$.data" });
  await editor.button("Undo").click();
  await expectSettings({ connection: "shop", ...first });

  const unclosed = `curl ${api.url}/v1 -H 'X-API-Key: t0ps3cret`;
  await paste(editor, pathBox(editor), unclosed);
  await editor.page.getByText("Nothing was pasted").waitFor();
  expect(await pathBox(editor).inputValue()).toBe("/old");
  await paste(editor, box, unclosed);
  await expectText(editor.settings, "a quote that is never closed");

  await box.fill(`curl ${other.url}/users -u ada:t0ps3cret`);
  await box.press("Enter");
  expect(await editor.dialog.getByLabel("Password").inputValue()).toBe("t0ps3cret");
  await editor.button("Cancel").click();
  await expectSettings({ path: "/users", rows: "$.data" });
  expect(await box.inputValue()).toBe("");
  expect([...api.seen, ...other.seen]).toEqual([]);
});

test("the form tells of followed pages, a long reply and a failure, and a request can be stopped", async () => {
  const api = await startApi();
  const editor = await openRest(api.url, {});
  const outcome = editor.status("Outcome of the request");
  const send = async (path: string) => {
    await pathBox(editor).fill(path);
    await editor.button("Send request").click();
  };
  await editor.select("things");
  await send("/linked");
  await expectText(outcome, "which a run fetches by itself");
  expect(await array(editor, "$").getAttribute("aria-pressed")).toBe("true");
  await send("/long");
  await expectText(editor.setting("rows"), "too long to show");
  await array(editor, "$.items").waitFor();
  await expectText(outcome, "only this page");
  await send("/missing");
  await expectText(outcome, "no such thing");
  await send("/silent");
  await expect.poll(() => api.seen).toContain("/v1/silent");
  await editor.button("Stop request").click();
  await expectText(outcome, "was stopped");
  await expect.poll(() => api.seen).toContain("hung up");
});

test("a run that fails for want of paging offers it", async () => {
  const api = await startApi();
  const steps = [
    { id: "things", type: "REST", connection: "shop", path: "/v1/things", rows: "$.data.things" },
    { id: "out", type: "DATABASE_TARGET", from: ["things"], table: "things" },
  ];
  const editor = await openJob(steps, (sandbox) => sandbox.tutti("connection", "add", "shop", api.url));
  await editor.button("Run").click();
  await expectText(editor.step("things"), "Failed");
  await editor.select("things");
  await editor.settings.getByRole("button", { name: "Use the suggested “Paging”" }).click();
  await expect.poll(() => editor.storedSettings("things")).toMatchObject({ paging: { kind: "cursor" } });
});

test("a web API offers a step in the place of tables", async () => {
  const api = await startApi();
  const editor = await openJob([], (sandbox) => sandbox.tutti("connection", "add", "shop", api.url));
  await editor.expand("shop");
  await editor.button("Add a REST step").click();
  await expect.poll(() => editor.storedSettings("rest")).toEqual({ connection: "shop" });
  await checkScreen(editor.page, "web-api-tree");
  await editor.treeAction("shop", "Add a REST step");
  await expectCount(editor.steps(), 2);

  await editor.page.getByRole("searchbox", { name: "Search tables" }).fill("things");
  await expectCount(editor.treeItem("shop"), 0);
  await editor.setting("connection").getByRole("combobox").click();
  await editor.page.getByRole("option", { name: "New connection…" }).click();
  await expectCount(editor.dialog.getByRole("radio"), 1);
  await checkScreen(editor.page, "web-api-connection");
  expect(api.seen).toEqual([]);
});
