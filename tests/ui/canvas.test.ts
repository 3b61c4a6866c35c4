import { expect, test } from "vitest";
import { expectCount, expectText, openJob, people } from "./support/editor";

const keep = { id: "keep", type: "FILTER", condition: "score > 8" };

test("the palette is searched, and adds by drag, Enter and double click", async () => {
  const editor = await openJob([]);
  const { page } = editor;
  const search = page.getByRole("searchbox", { name: "Search steps" });

  const middle = await editor.middleOf(editor.canvas);
  const drop = { x: middle.x - 200, y: middle.y - 120 };
  await editor.drag(page.locator('[data-type="LOCAL_FILE"]'), drop);
  const landed = await editor.middleOf(editor.steps());
  expect(Math.hypot(landed.x - drop.x, landed.y - drop.y)).toBeLessThan(3);

  await search.fill("no such step");
  await page.getByText("No step matches").waitFor();
  await search.fill("filt");
  await expectCount(page.locator(".palette-step"), 1);
  await search.press("Enter");
  await page.locator('[data-type="EXPORT"]').dblclick();

  const types = async () => (await editor.stored()).steps.map(({ type }) => type);
  await expect.poll(types).toEqual(["LOCAL_FILE", "FILTER", "EXPORT"]);
});

test("arrows are drawn within a step's limits", async () => {
  const editor = await openJob([people, { ...people, id: "more" }, keep, { id: "source", type: "INPUT" }]);
  const toast = editor.page.locator(".toast");

  await editor.drawArrow("people", "keep");
  await expect.poll(() => editor.storedStep("keep")).toMatchObject({ from: ["people"] });
  await editor.drawArrow("more", "keep");
  await expectText(toast, "only one input");
  await editor.drawArrow("keep", "people");
  await expectText(toast, "loop");

  await editor.drawArrow("keep", "source");
  await expectCount(editor.arrows("after"), 1);
  await expect.poll(() => editor.storedStep("source")).toMatchObject({ from: [], after: ["keep"] });
});

test("an arrow is switched and deleted", async () => {
  const editor = await openJob([people, { ...keep, from: ["people"] }]);
  await editor.step("people").hover();
  const { x, y } = await editor.middleOf(editor.arrows());
  await editor.page.mouse.click(x, y);

  await editor.button("Only orders").click();
  await expect.poll(() => editor.storedStep("keep")).toMatchObject({ from: ["?people"], after: ["people"] });
  await editor.button("Carries rows").click();
  await expect.poll(() => editor.storedStep("keep")).toMatchObject({ from: ["people"], after: [] });
  await editor.button("Delete arrow").click();
  await expect.poll(() => editor.storedStep("keep")).toMatchObject({ from: ["?people"], after: [] });
});

test("moving and deleting are undone and redone", async () => {
  const editor = await openJob([people, { ...keep, from: ["people"] }]);
  const top = async () => Math.round((await editor.middleOf(editor.step("keep"))).y);
  await editor.step("keep").hover();
  const before = await editor.middleOf(editor.step("keep"));
  await editor.drag(editor.step("keep"), { x: before.x, y: before.y + 120 });
  await expect.poll(async () => (await editor.stored()).layout.keep?.[1]).toBeGreaterThan(50);

  await editor.select("people");
  await editor.page.keyboard.press("Delete");
  await expectCount(editor.steps(), 1);
  await expect.poll(() => editor.storedStep("keep")).toMatchObject({ from: ["?people"] });

  await editor.page.keyboard.press("ControlOrMeta+z");
  await expectCount(editor.arrows(), 1);
  await editor.button("Undo").click();
  await expect.poll(top).toBe(Math.round(before.y));
  await editor.button("Redo").click();
  await expect.poll(top).toBeGreaterThan(before.y + 50);
});

test("a join is filled in from its arrows, and undone with them", async () => {
  const editor = await openJob([people, { ...people, id: "more" }, { id: "both", type: "JOIN", from: ["people"] }]);
  await editor.select("both");
  await editor.button("Connect").click();
  await editor.menuItem("more").click();
  await expect.poll(() => editor.storedSettings("both")).toMatchObject({ joins: [{ with: "more" }] });

  await editor.button("Undo").click();
  await expect.poll(() => editor.storedStep("both")).toMatchObject({ from: ["people"] });
  expect(await editor.storedSettings("both")).toEqual({});
});

test("a half-built job opens, shows its problems and can be mended", async () => {
  const editor = await openJob([]);
  const step = (id: string, type: string, from: string[], settings = {}) => ({ id, type, from, after: [], settings });
  // Stored as the editor would, since an import refuses some of this.
  const steps = [
    step("odd", "NO_SUCH_TYPE", []),
    step("orphan", "FILTER", ["gone"], { condition: ["not", "text"], extra: 1 }),
    step("hen", "FILTER", ["egg"]),
    step("egg", "FILTER", ["hen"]),
    step("constructor", "JOIN", [], { joins: "inner", columns: [1, null] }),
  ];
  const saved = await editor.page.request.post(new URL("/api/v1/save_job", editor.page.url()).href, {
    data: { job: { ...(await editor.stored()), steps }, base_revision: null },
  });
  expect(saved.ok()).toBe(true);
  await editor.page.reload();

  for (const { id } of steps) await editor.select(id);
  // A cycle is reported once, on its first step.
  for (const id of ["odd", "orphan", "hen", "constructor"]) await editor.step(id).locator(".step-problems").waitFor();
  await editor.select("orphan");
  await editor.button("Remove the arrow from gone").click();
  await editor.setting("condition").getByRole("button", { name: "Clear" }).click();
  await editor.button("Remove extra").click();
  await expect.poll(() => editor.storedStep("orphan")).toEqual(step("orphan", "FILTER", ["?gone"]));
});
