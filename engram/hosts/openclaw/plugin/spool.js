// Events that wait on disk for the service. engram/storage/spool.py describes the folder.

import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

import { writeJson } from "./files.js";
import { redactEvent } from "./redact.js";

const MAX_FILES = 10_000;
const MAX_BYTES = 64 * 1024 * 1024;
const NAME = /^(\d{16})-(\d+)-\w+\.json$/;

export class Spool {
  #lastMicros = 0;

  constructor(home) {
    this.folder = path.join(home, "spool");
  }

  /** `since` is when the oldest event was written. */
  backlog() {
    const names = fs.existsSync(this.folder) ? fs.readdirSync(this.folder).sort() : [];
    const entries = names.map((name) => NAME.exec(name)).filter(Boolean);
    const bytes = entries.reduce((sum, entry) => sum + Number(entry[2]), 0);
    return {
      count: entries.length,
      full: entries.length >= MAX_FILES || bytes >= MAX_BYTES,
      since: entries.length ? Number(entries[0][1]) / 1000 : undefined,
    };
  }

  /** False when the spool is full, in which case the loss is counted. */
  add(event) {
    if (this.backlog().full) {
      fs.appendFileSync(path.join(this.folder, "dropped"), ".", { mode: 0o600 });
      return false;
    }
    const clean = redactEvent(event);
    this.#lastMicros = Math.max(Date.now() * 1000, this.#lastMicros + 1);
    const size = Buffer.byteLength(JSON.stringify(clean));
    const name = `${this.#lastMicros}-${size}-${randomBytes(4).toString("hex")}.json`;
    writeJson(path.join(this.folder, name), clean, { flush: true });
    return true;
  }
}
