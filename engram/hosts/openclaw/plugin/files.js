// Reading and writing Engram's small files.

import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

/** A file that the installer put beside this module. */
export function readBundled(name) {
  return JSON.parse(fs.readFileSync(new URL(name, import.meta.url), "utf8"));
}

/** Undefined when the file is absent or damaged. */
export function readJson(file) {
  try {
    return JSON.parse(fs.readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}

/** Owner-only, and never seen half written. */
export function writeJson(file, value, { flush = false } = {}) {
  const folder = path.dirname(file);
  const temporary = path.join(folder, `.${randomBytes(8).toString("hex")}.tmp`);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    fs.writeFileSync(temporary, JSON.stringify(value), { mode: 0o600, flag: "wx", flush });
    fs.renameSync(temporary, file);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}
