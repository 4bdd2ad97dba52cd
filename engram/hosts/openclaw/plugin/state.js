// What the plugin knows beyond one hook call.

import path from "node:path";

import { readJson, writeJson } from "./files.js";

/** A map that lets go of the entries that were set longest ago. */
export class RecentMap extends Map {
  constructor(limit, entries = []) {
    super();
    this.limit = limit;
    for (const [key, value] of entries) this.set(key, value);
  }

  set(key, value) {
    this.delete(key);
    super.set(key, value);
    if (this.size > this.limit) this.delete(this.keys().next().value);
    return this;
  }
}

/** The part that outlives the gateway, and that `engram doctor` reads. It holds ids, and no text. */
export class Notes {
  constructor(home) {
    this.file = path.join(home, "openclaw", "state.json");
    const saved = readJson(this.file) ?? {};
    /** Host session key to `[{chat, session}]`, the latest speaker first. */
    this.speakers = new RecentMap(500, Object.entries(saved.speakers ?? {}));
    /** A child's session key to the session that spawned it. */
    this.parents = new RecentMap(500, Object.entries(saved.parents ?? {}));
    this.gateway = saved.gateway;
    this.ownerIds = saved.ownerIds;
    this.ownerChat = saved.ownerChat;
    this.lastTurnAt = saved.lastTurnAt;
    this.warnedAt = saved.warnedAt;
  }

  save() {
    const { file, speakers, parents, ...rest } = this;
    writeJson(file, { ...rest, speakers: Object.fromEntries(speakers), parents: Object.fromEntries(parents) });
  }
}
