// What the owner is told about Engram itself.

import { bareChat, channelOf, isGatewayClient, isIncognito } from "./keys.js";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const STATUS_TIMEOUT_MS = 10_000;

export class Notices {
  #nextAttemptAt = 0;

  constructor({ service, spool, outbox, people, notes, host }) {
    Object.assign(this, { service, spool, outbox, people, notes, host });
  }

  /** Remembers where the owner can be reached in private. */
  noteTurn(run, ctx) {
    if (!this.#isOwnersOwn(run) || isGatewayClient(channelOf(ctx)) || !ctx.senderId) return;
    const arrival = this.people
      .arrivals(ctx.sessionKey)
      .find(({ channel, chatId }) => channel === channelOf(ctx) && chatId === bareChat(channel, ctx.chatId));
    if (!arrival?.to) return;
    const { channel, to, accountId } = arrival;
    this.notes.ownerChat = { user: run.session.user, channel, to, accountId };
  }

  /** Sends the warning, if one is due, to the owner's private chat. */
  async warnOwner() {
    const { user, ...chat } = this.notes.ownerChat ?? {};
    const text = user && Date.now() >= this.#nextAttemptAt && this.people.isOwnerInPrivate({ user }) && this.#due();
    if (!text) return;
    this.#nextAttemptAt = Date.now() + HOUR_MS;
    await this.host.send(chat, text);
    this.#markWarned();
  }

  /** For an owner whom no channel reaches, the agent passes the warning on. */
  warningFor(run) {
    const text = this.#isOwnersOwn(run) && this.#due();
    if (!text) return undefined;
    this.#markWarned();
    return `<engram-memory>\nPass this on to the user in your reply: ${text}\n</engram-memory>`;
  }

  /** The answer to `/engram`. */
  async status({ sessionKey, agentId, channel, senderId, to }) {
    if (isIncognito(sessionKey ?? "")) return "Engram is off in incognito sessions.";
    const session = this.people.sessionOf({ sessionKey, agentId, channel, senderId, chatId: to });
    if (!session || !this.people.isOwnerInPrivate(session)) {
      return "Engram shows its status only to its owner, in a private chat.";
    }
    if (this.host.config().plugins?.entries?.engram?.hooks?.allowConversationAccess !== true) {
      return "Engram is remembering nothing, because it has no access to conversations. Run `engram doctor`.";
    }
    try {
      return (await this.service.post("/hosts/status", { session }, STATUS_TIMEOUT_MS)).text;
    } catch (error) {
      return `Engram is not working: ${error.message}. ${this.#waiting()} Run \`engram doctor\`.`;
    }
  }

  #isOwnersOwn(run) {
    return run?.trigger === "user" && run.session !== undefined && this.people.isOwnerInPrivate(run.session);
  }

  #due() {
    if (Date.now() - (this.notes.warnedAt ?? 0) < DAY_MS) return undefined;
    const hours = Math.floor((Date.now() - (this.outbox.failingSince() ?? Date.now())) / HOUR_MS);
    if (hours < 1) return undefined;
    const span = hours === 1 ? "an hour" : `${hours} hours`;
    return `Engram has not been able to save memories for ${span}. ${this.#waiting()} Run \`engram doctor\`.`;
  }

  #waiting() {
    const { count, full } = this.spool.backlog();
    return `Events waiting on disk: ${count}${full ? ", which is the limit, so new ones are lost" : ""}.`;
  }

  #markWarned() {
    this.notes.warnedAt = Date.now();
    this.notes.save();
  }
}
