import { invoke, isTauri } from "@tauri-apps/api/core";
import { getCurrentWindow } from "@tauri-apps/api/window";

export const isDesktop = isTauri();

/** Opens the native dialog. Unless `absolute`, a path inside the open project comes back relative to it. */
export function pickPath(kind: "file" | "folder", absolute = false): Promise<string | null> {
  return invoke("pick_path", { kind, absolute });
}

export function setWindowTitle(title: string) {
  document.title = title;
  if (isDesktop) void getCurrentWindow().setTitle(title);
}

/** The desktop window can wait for `mayClose`; a browser can only warn while `hasUnsavedWork`. */
export function guardClose(mayClose: () => Promise<boolean>, hasUnsavedWork: () => boolean) {
  if (isDesktop) {
    void getCurrentWindow().onCloseRequested(async (event) => {
      if (!(await mayClose())) event.preventDefault();
    });
  } else {
    window.addEventListener("beforeunload", (event) => {
      if (hasUnsavedWork()) event.preventDefault();
    });
  }
}
