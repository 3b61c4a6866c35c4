// The page that an engine itself gives to a browser.
import type { Role } from "../../../ui/src/api/generated";
import { type Editor, openPage } from "./editor";
import type { Engine } from "./engine";

/** One of the overview's. */
export const group = (editor: Editor, name: string) => editor.page.getByRole("region", { name, exact: true });

export async function signIn(editor: Editor, token: string) {
  await editor.page.getByLabel("Token", { exact: true }).fill(token);
  await editor.button("Sign in").click();
}

export async function openAs(engine: Engine, role: Role): Promise<Editor> {
  const editor = await openPage(engine.sandbox, engine.url);
  await signIn(editor, engine.token(role));
  await group(editor, "Overview").waitFor();
  return editor;
}
