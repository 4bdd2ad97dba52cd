// Delivers events in order: to the service if it takes them, and otherwise to the spool.

import { createHash } from "node:crypto";

const TIMEOUT_MS = 5_000;

export class Outbox {
  #queue = Promise.resolve();
  #losingSince;

  constructor(service, spool, log) {
    Object.assign(this, { service, spool, log });
  }

  /** `key` lists what makes the event unique. An event that is not `worthSpooling` is sent or dropped. */
  send(key, fields, { worthSpooling = true } = {}) {
    const id = `openclaw:${createHash("sha256").update(JSON.stringify(key)).digest("hex").slice(0, 32)}`;
    const event = { id, at: new Date().toISOString(), ...fields };
    this.#queue = this.#queue
      .then(() => this.#deliver(event, worthSpooling))
      .catch((error) => {
        this.#losingSince ??= Date.now();
        this.log(`an event was lost: ${error.code ?? error.message}`);
      });
    return this.#queue;
  }

  /** Resolves once everything sent so far is with the service or in the spool. */
  settled() {
    return this.#queue;
  }

  /** When capture began to fail, if it is failing now. */
  failingSince() {
    return this.#losingSince ?? this.spool.backlog().since;
  }

  async #deliver(event, worthSpooling) {
    // Behind a backlog, a reset must not overtake the turns before it.
    const delivered = this.spool.backlog().count === 0 && (await this.#post(event));
    if (!delivered && !worthSpooling) return;
    if (!delivered && !this.spool.add(event)) this.log("the spool is full, so an event was lost");
    this.#losingSince = undefined;
  }

  #post(event) {
    return this.service.post("/v1/events", event, TIMEOUT_MS).then(
      () => true,
      () => false,
    );
  }
}
