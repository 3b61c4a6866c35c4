import { expect, test } from "vitest";
import { type Editor, expectText, openJob, people } from "./support/editor";

const description = (editor: Editor) => editor.settings.getByLabel("Description");
const storedDescription = async (editor: Editor) => (await editor.stored()).description;

test("edits save themselves and survive a reload", async () => {
  const editor = await openJob([people]);
  await description(editor).fill("Kept");
  await expect.poll(() => storedDescription(editor)).toBe("Kept");
  await expectText(editor.status("Save state"), "Saved");
  await editor.page.reload();
  await expect.poll(() => description(editor).inputValue()).toBe("Kept");
});

test("switching jobs saves first", async () => {
  const editor = await openJob([people], (sandbox) => sandbox.importJob({ name: "second", steps: [] }));
  await description(editor).fill("In a hurry");
  await editor.button("second").click();
  await expectText(editor.page.getByRole("heading", { level: 1 }), "second");
  expect(await storedDescription(editor)).toBe("In a hurry");
});

test("what the command line did shows when the window is focused", async () => {
  const editor = await openJob([people]);
  editor.sandbox.importJob({ name: "demo", steps: [{ ...people, id: "imported" }] });
  editor.sandbox.importJob({ name: "second", steps: [] });
  await editor.page.evaluate(() => window.dispatchEvent(new Event("focus")));
  await editor.step("imported").waitFor();
  await editor.button("second").waitFor();
});

test.each([
  ["Reload", "Theirs"],
  ["Overwrite", "Mine"],
])("a conflict with an import is settled by %s", async (choice, winner) => {
  const editor = await openJob([people]);
  await description(editor).click();
  editor.sandbox.importJob({ name: "demo", description: "Theirs", steps: [people] });
  await description(editor).fill("Mine");
  await expectText(editor.page.getByRole("alert"), "changed outside the editor");
  expect(await storedDescription(editor)).toBe("Theirs");

  await editor.button(choice).click();
  await expectText(editor.status("Save state"), "Saved");
  expect(await description(editor).inputValue()).toBe(winner);
  expect(await storedDescription(editor)).toBe(winner);
});

test("a save that fails is shown, guards the edits and can be tried again", async () => {
  const editor = await openJob([people], (sandbox) => sandbox.importJob({ name: "second", steps: [] }));
  await editor.page.route("**/api/save_job", (route) => route.abort());
  await description(editor).fill("Precious");
  await expectText(editor.status("Save state"), "Not saved");

  await editor.button("second").click();
  await expectText(editor.page.getByRole("dialog"), "Discard your changes?");
  await editor.button("Cancel").click();

  await editor.page.unroute("**/api/save_job");
  await editor.button("Try again").click();
  await expect.poll(() => storedDescription(editor)).toBe("Precious");
});
