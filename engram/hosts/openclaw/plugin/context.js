// Fetches the two memory blocks for a prompt, within a deadline.

import { setTimeout as sleep } from "node:timers/promises";

import { isIncognito, isSubagent } from "./keys.js";
import { loadedWhole } from "./loaded.js";
import { isSpeech, recentTools, taskIn, textOf } from "./messages.js";
import { clip } from "./redact.js";
import { RecentMap } from "./state.js";

const QUERY_CHARS = 4_000;
const REQUEST_TIMEOUT_MS = 15_000;
const STABLE_KEPT_MS = 30 * 60_000;

const keyOf = ({ id, agent, group, user }) => JSON.stringify([id, agent, group ? { group } : { user }]);

export class Context {
  #stable = new RecentMap(200);

  constructor({ host, service, outbox, capture, people, notes, log }) {
    Object.assign(this, { host, service, outbox, capture, people, notes, log });
  }

  /** When the service is slow or down, the last `stable` stands in, so that the prompt cache holds. */
  async forPrompt(event, ctx, timeoutMs) {
    const deadline = Date.now() + timeoutMs;
    // A child's prompt can be built a moment before its spawn is reported.
    const isChild = isSubagent(ctx.sessionKey) && !isIncognito(ctx.sessionKey);
    while (isChild && !this.notes.parents.has(ctx.sessionKey) && Date.now() < deadline) await sleep(10);
    const run = this.capture.begin(event, ctx);
    if (!run?.session) return { run };
    // Asking would count as activity, and a session with a heartbeat would never go idle.
    if (run.trigger === "heartbeat" || run.trigger === "cron") return { run, ...this.#last(run.session) };
    let timer;
    const late = new Promise((resolve) => (timer = setTimeout(resolve, deadline - Date.now())));
    const fetched = this.#fetch(run, event, ctx).catch((error) => this.log(`no memory this turn: ${error.message}`));
    const blocks = await Promise.race([fetched, late]);
    clearTimeout(timer);
    return { run, ...(blocks ?? this.#last(run.session)) };
  }

  /** After a forget, no copy may stand in. */
  dropCopies() {
    this.#stable.clear();
  }

  #last(session) {
    const kept = this.#stable.get(keyOf(session));
    return kept && Date.now() - kept.at < STABLE_KEPT_MS ? { stable: kept.text } : {};
  }

  async #fetch({ session, prompt, trigger }, { messages = [] }, ctx) {
    // The history of a shared host session holds other people's messages.
    const isAlone = this.people.speakers(session.id).every((other) => this.people.shareMemory(other.session, session));
    const history = isAlone ? messages : [];
    const query = session.parent ? taskIn(prompt) : prompt;
    const request = {
      session,
      query: trigger === "user" ? clip(query, QUERY_CHARS) : undefined,
      recent: history
        .slice(-20)
        .filter(isSpeech)
        .slice(-4)
        .map((message) => ({ role: message.role, content: clip(textOf(message), QUERY_CHARS) })),
      tools: recentTools(messages),
      already_loaded: session.parent ? [] : loadedWhole(this.host, session.agent, ctx),
    };
    await this.outbox.settled();
    const { stable, recalled } = await this.service.post("/v1/context", request, REQUEST_TIMEOUT_MS);
    this.#stable.set(keyOf(session), { text: stable, at: Date.now() });
    return { stable, recalled };
  }
}
