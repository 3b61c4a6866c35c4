import { expect, test } from "vitest";
import { openDrawn, press } from "./support/canvas";
import { expectCount, expectText, people } from "./support/editor";
import { checkScreen } from "./support/themes";

test("the order that a table implies is drawn, follows edits, and is no part of the job", async () => {
  const editor = await openDrawn({
    steps: [
      people,
      { id: "load", type: "TABLE", from: ["people"], table: "orders", construct: "create" },
      { id: "read", type: "TABLE", table: "orders" },
      { id: "out", type: "EXPORT", from: ["read"], path: "out.csv" },
    ],
    layout: { people: [0, 0], load: [248, 0], read: [0, 100], out: [248, 100] },
  });
  const implied = editor.canvas.getByRole("img", { name: "Implied order: read runs after load, which writes orders" });
  await implied.waitFor();
  await checkScreen(editor.page, "implied-order");

  await implied.locator("text").click();
  await press(editor, "Delete");
  await expectCount(editor.page.getByRole("toolbar", { name: "Arrow" }), 0);

  await editor.select("read");
  const table = editor.setting("table").getByRole("combobox");
  await table.fill("others");
  await table.blur();
  await expectCount(implied, 0);
  await table.fill("orders");
  await table.blur();
  await implied.waitFor();

  await editor.button("Run").click();
  await expectText(editor.status("Last run"), "Succeeded");
  expect(await editor.storedStep("read")).toMatchObject({ from: [], after: [] });

  await editor.select("load");
  await press(editor, "Delete");
  await expectCount(implied, 0);
});
