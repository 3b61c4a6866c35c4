import { spawn } from "node:child_process";
import { resolve } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import type { Job, Step, StoredJob } from "../../../ui/src/api/generated";
import { openFresh, openReused } from "./browser";
import { binary, endWithTest, firstLine, type JobFile, ROOT, Sandbox } from "./sandbox";

/** The UI in Chromium, served with the real back end. The test fails if the page throws. */
export async function launch(sandbox: Sandbox, args = ["--project", sandbox.project]): Promise<Editor> {
  const bridge = endWithTest(
    spawn(binary("tutti-test-bridge"), ["--ui", resolve(ROOT, process.env.TUTTI_UI_DIR ?? "ui/dist"), ...args], {
      env: sandbox.env,
      cwd: sandbox.home,
      stdio: ["ignore", "pipe", "inherit"],
    }),
  );
  return new Editor(sandbox, await openReused(await firstLine(bridge.stdout, "tutti-test-bridge")));
}

/** A page of its own in Chromium, which shares no storage with another. */
export async function openPage(sandbox: Sandbox, url: string): Promise<Editor> {
  return new Editor(sandbox, await openFresh(url));
}

export const PEOPLE = "id,name,city,score\n1,Ada,London,10\n2,Grace,Paris,25\n3,Alan,London,7\n";
export const people = { id: "people", type: "LOCAL_FILE", path: "people.csv" };

/** Opens a job named `demo`, in a project that holds `people.csv` and whatever `prepare` adds. That may give its `connection`. */
export async function openJob(steps: JobFile["steps"], prepare?: (sandbox: Sandbox) => unknown): Promise<Editor> {
  const sandbox = new Sandbox();
  sandbox.init();
  sandbox.write("people.csv", PEOPLE);
  const { connection } = (prepare?.(sandbox) ?? {}) as { connection?: string };
  sandbox.importJob({ name: "demo", connection, steps });
  const editor = await launch(sandbox);
  await editor.canvas.waitFor();
  return editor;
}

export async function expectText(locator: Locator, text: string) {
  await expect.poll(async () => (await locator.allInnerTexts()).join("\n")).toContain(text);
}

export async function expectCount(locator: Locator, count: number) {
  await expect.poll(() => locator.count()).toBe(count);
}

export class Editor {
  readonly canvas: Locator;
  readonly settings: Locator;
  readonly results: Locator;
  readonly dialog: Locator;

  constructor(
    readonly sandbox: Sandbox,
    readonly page: Page,
  ) {
    this.canvas = page.getByRole("region", { name: "Canvas" });
    this.settings = page.getByRole("complementary", { name: "Settings" });
    this.results = page.getByRole("region", { name: "Results" });
    this.dialog = page.locator(".dialog");
  }

  step = (id: string) => this.canvas.locator(`[data-step="${id}"]`);
  steps = () => this.canvas.locator("[data-step]");
  arrows = (kind?: "from" | "after") => this.canvas.locator(kind ? `.arrow[data-kind="${kind}"]` : ".arrow");
  setting = (path: string) => this.settings.locator(`[data-setting~="${path}"]`);
  button = (name: string) => this.page.getByRole("button", { name, exact: true });
  status = (name: string) => this.page.getByRole("status", { name });
  menuItem = (name: string) => this.page.getByRole("menuitem", { name });
  showTab = (name: string) => this.page.getByRole("tab", { name }).click();
  treeItem = (name: string) => this.page.locator(`[role="treeitem"][data-name=${JSON.stringify(name)}]`);

  /** Chooses from the menu of a button. */
  async pick(menu: string | RegExp, item: string) {
    await this.page.getByRole("button", { name: menu }).click();
    await this.menuItem(item).click();
  }

  /** Runs the best match of the command palette. */
  async command(text: string) {
    await this.dialog.waitFor({ state: "detached" });
    await this.page.keyboard.press("ControlOrMeta+p");
    await this.dialog.getByRole("combobox").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** Opens rows of the tree of connections, one below the other. */
  async expand(...names: string[]) {
    await this.showTab("Connections");
    for (const name of names) await this.treeItem(name).click();
  }

  async treeAction(name: string, action: string) {
    await this.treeItem(name).hover();
    await this.button(`Actions for ${name}`).click();
    await this.menuItem(action).click();
  }

  /** Selects a step, and waits until its settings show. */
  async select(id: string) {
    await this.step(id).click();
    await expect.poll(() => this.settings.getByLabel("Step id").inputValue()).toBe(id);
  }

  async drag(from: Locator, to: { x: number; y: number }) {
    await from.hover();
    await this.page.mouse.down();
    await this.page.mouse.move(to.x, to.y, { steps: 6 });
    await this.page.mouse.up();
  }

  async middleOf(locator: Locator) {
    await locator.waitFor();
    const box = (await locator.boundingBox())!;
    return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  }

  async drawArrow(source: string, target: string) {
    const handle = this.step(source).locator(".source");
    // Hovering waits for the canvas to come to rest.
    await handle.hover();
    await this.drag(handle, await this.middleOf(this.step(target)));
  }

  /** Replaces the text of a SQL editor. */
  async writeSql(editor: Locator, text: string) {
    await editor.click();
    await this.page.keyboard.press("ControlOrMeta+a");
    await (text ? this.page.keyboard.insertText(text) : this.page.keyboard.press("Delete"));
    await editor.blur();
  }

  /** The preview's rows that are in view. */
  rows = () =>
    this.results
      .locator(".grid-row")
      .evaluateAll((rows) =>
        rows.map((row) => [...row.querySelectorAll("[role=gridcell]")].map((cell) => cell.textContent)),
      );

  /** Holds back a command's requests, until the function that this gives is called. */
  async hold(command: string): Promise<() => void> {
    let answer = () => {};
    const held = new Promise<void>((resolve) => (answer = resolve));
    await this.page.route(`**/api/v1/${command}`, (route) => held.then(() => route.continue()));
    return answer;
  }

  /** A job as the project holds it. */
  async stored(name = "demo"): Promise<Job> {
    const response = await this.page.request.post(new URL("/api/v1/get_job", this.page.url()).href, { data: { name } });
    return ((await response.json()) as StoredJob).job;
  }

  storedStep = async (id: string): Promise<Step | undefined> =>
    (await this.stored()).steps.find((step) => step.id === id);
  storedSettings = async (id: string) => (await this.storedStep(id))?.settings;
}
