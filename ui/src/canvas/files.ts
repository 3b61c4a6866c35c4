// Data files and SQL files that are dropped on the canvas, or chosen for it.
import type { XYPosition } from "@xyflow/react";
import { call } from "../api/call";
import { isDesktop, pickPath } from "../api/desktop";
import type { StepFactory } from "../document/adding";
import { pasteSql } from "../document/converting";
import { trackOpenJob } from "../document/store";
import { notify, notifyFailure } from "../kit/notices";
import { showConverted } from "./converted";
import { placeStep } from "./placing";
import { centredOn, toCanvas } from "./viewport";

const PIECE_BYTES = 2 * 1024 * 1024;

function base64Of(piece: Blob, name: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${name} could not be read. If it is a folder, drop the files in it.`));
    reader.readAsDataURL(piece);
  });
}

/** A browser gives a dropped file's bytes and not its path, so the project gets a copy. */
async function store(file: File): Promise<string> {
  let name = file.name;
  for (let start = 0; start === 0 || start < file.size; start += PIECE_BYTES) {
    const base64 = await base64Of(file.slice(start, start + PIECE_BYTES), file.name);
    name = (await call("store_file", { name, base64, append: start > 0 })).path;
  }
  return name;
}

function stepFor(path: Promise<string>): StepFactory {
  return async (job) => call("step_for_file", { job, path: await path });
}

const copy = async (path: string) => (await call("copy_file", { path })).path;

const isSqlFile = (file: File | string) => /\.sql$/i.test(typeof file === "string" ? file : file.name);

async function addSqlFile(file: File | string, point: XYPosition) {
  // No command reads a file's text, so a path is of no use.
  if (typeof file === "string") return notify("The SQL file was not read", "Paste its text, or choose Import SQL.");
  const stillOpen = trackOpenJob();
  const sql = await file.text().catch((error: unknown) => notifyFailure(`${file.name} could not be read`, error));
  if (typeof sql === "string" && stillOpen()) await showConverted(pasteSql(sql, toCanvas(point)));
}

/** Each is a browser's file, or a path on this machine. */
export function addFiles(files: (File | string)[], point: XYPosition) {
  const at = centredOn(point);
  for (const file of files) {
    if (isSqlFile(file)) void addSqlFile(file, point);
    else void placeStep(stepFor(typeof file === "string" ? copy(file) : store(file)), { at });
  }
}

export function chooseFile(point: XYPosition) {
  if (isDesktop) {
    pickPath("file").then(
      (path) => {
        if (path === null) return;
        if (isSqlFile(path)) void addSqlFile(path, point);
        else void placeStep(stepFor(Promise.resolve(path)), { at: centredOn(point) });
      },
      (error: unknown) => notifyFailure("The dialog could not be opened", error),
    );
  } else {
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
    input.onchange = () => addFiles([...(input.files ?? [])], point);
    input.click();
  }
}
