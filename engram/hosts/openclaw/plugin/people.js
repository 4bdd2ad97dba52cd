// Whose memory a turn may use. Whatever is unclear gets none, or a scope of its own.

import {
  OWNER,
  agentOf,
  bareChat,
  channelOf,
  groupInKey,
  isDirectKey,
  isGatewayClient,
  isIncognito,
  isSubagent,
  projectOf,
  triggerOf,
} from "./keys.js";
import { RecentMap } from "./state.js";

const KEPT_ARRIVALS = 20;
const KEPT_SPEAKERS = 50;

export class People {
  #arrivals = new RecentMap(200);
  #isGroupChat = new RecentMap(2_000);

  constructor(notes, host) {
    Object.assign(this, { notes, host });
  }

  /** A channel delivered a message. Later hooks say less about its sender than this one does. */
  noteArrival(event, ctx) {
    const key = ctx.sessionKey ?? event.sessionKey;
    if (!key || isIncognito(key)) return undefined;
    const arrival = {
      channel: ctx.channelId,
      senderId: ctx.senderId ?? event.senderId,
      chatId: bareChat(ctx.channelId, ctx.conversationId ?? event.from),
      to: ctx.conversationId,
      accountId: ctx.accountId,
      name: event.metadata?.senderName,
      text: event.content?.trim() ?? "",
    };
    this.#arrivals.set(key, [arrival, ...this.arrivals(key)].slice(0, KEPT_ARRIVALS));
    return { ...arrival, sessionKey: key };
  }

  noteChatKind({ channelId, conversationId, isGroup }) {
    if (typeof isGroup !== "boolean" || !conversationId) return;
    this.#isGroupChat.set(`${channelId}:${bareChat(channelId, conversationId)}`, isGroup);
  }

  /** The latest first. */
  arrivals(key) {
    return this.#arrivals.get(key) ?? [];
  }

  /** Everyone who has talked in a host session, the latest first. */
  speakers(key) {
    return this.notes.speakers.get(key) ?? [];
  }

  noteSpeaker(ctx, session) {
    // A local turn shows the chat that its session last used, which may be someone else's.
    const chat = session.user === OWNER && !session.group ? undefined : chatOf(ctx);
    const others = this.speakers(session.id).filter(
      (other) => other.chat !== chat || !this.shareMemory(other.session, session),
    );
    this.notes.speakers.set(session.id, [{ chat, session }, ...others].slice(0, KEPT_SPEAKERS));
  }

  /** The Engram session of a turn, or undefined when it gets no memory. */
  sessionOf(ctx) {
    const key = ctx.sessionKey;
    if (!key || isIncognito(key)) return undefined;
    if (this.notes.parents.has(key) || isSubagent(key)) return this.#child(ctx);
    return triggerOf(ctx) === "user" ? this.#person(ctx) : this.#audience(ctx);
  }

  /** For comparing only: the service decides who the owner is, and tells the plugin. */
  scopeOf({ user, group }) {
    if (group) return `group:${group}`;
    return `user:${this.notes.ownerIds?.includes(user) ? OWNER : user}`;
  }

  shareMemory(one, other) {
    return this.scopeOf(one) === this.scopeOf(other);
  }

  isOwnerInPrivate(session) {
    const owners = this.notes.ownerIds ?? this.host.config().commands?.ownerAllowFrom ?? [];
    return !session.group && !session.parent && [OWNER, ...owners].includes(session.user);
  }

  #person(ctx) {
    const agent = agentOf(ctx);
    return {
      id: ctx.sessionKey,
      user: this.#sender(ctx),
      agent,
      group: this.#group(ctx),
      project: projectOf(ctx, this.host.workspace(agent) ?? ctx.workspaceDir),
      channel: channelOf(ctx),
    };
  }

  #sender(ctx) {
    const key = ctx.sessionKey;
    const channel = channelOf(ctx);
    const apiUser = /:openai-user:(.+)$|:openresponses-user:(.+)$/.exec(key);
    if (apiUser) return `api:${apiUser[1] ?? apiUser[2]}`;
    if (isGatewayClient(channel)) {
      // Without roles or a login proxy, whoever can reach the gateway holds the owner's token.
      const { roles, auth } = this.host.config().gateway ?? {};
      return channel && (roles || auth?.mode === "trusted-proxy") ? `webchat:${key}` : OWNER;
    }
    if (ctx.senderId) return `${channel}:${ctx.senderId}`;
    // `openclaw agent` has no sender, and shows the channel that its session last used.
    const isAnonymous = this.arrivals(key).some((arrival) => arrival.channel === channel && !arrival.senderId);
    const isLocal = /^agent:[^:]+:[^:]+$/.test(key) && !isAnonymous;
    return isLocal ? OWNER : `${channel}:${bareChat(channel, ctx.chatId ?? key)}`;
  }

  #group(ctx) {
    const channel = channelOf(ctx);
    const named = groupInKey(ctx.sessionKey);
    if (named || isGatewayClient(channel) || isDirectKey(ctx.sessionKey)) return named;
    const chat = chatOf(ctx);
    const mayBeGroup = this.#groupsShareSessions() && bareChat(channel, ctx.chatId) !== ctx.senderId;
    return (this.#isGroupChat.get(chat) ?? mayBeGroup) ? (chat ?? `${channel}:unknown`) : undefined;
  }

  #groupsShareSessions() {
    const { session, bindings = [] } = this.host.config();
    const scopes = [session, ...bindings.map((binding) => binding.session)];
    return session?.scope === "global" || scopes.some((scope) => scope?.groupScope === "main");
  }

  #child(ctx) {
    const parent = this.notes.parents.get(ctx.sessionKey);
    if (!parent) return undefined;
    // A child can be bound to a thread in which other people talk.
    const isStranger = ctx.senderId && !parent.group && this.#sender(ctx) !== parent.user;
    return isStranger ? undefined : { ...parent, id: ctx.sessionKey, agent: agentOf(ctx), parent: parent.id };
  }

  /** No person started the turn, so it belongs to whoever will read the answer. */
  #audience(ctx) {
    const key = ctx.sessionKey;
    const chat = chatOf(ctx);
    const speakers = this.speakers(key);
    const spawner = this.notes.parents.get(ctx.inputProvenance?.sourceSessionKey);
    const readers = speakers.filter((speaker) => !chat || speaker.chat === chat).map(({ session }) => session);
    if (spawner?.id === key && readers.some((reader) => this.shareMemory(reader, spawner))) return spawner;
    return readers.every((reader) => this.shareMemory(reader, readers[0])) ? readers[0] : undefined;
  }
}

function chatOf(ctx) {
  const channel = channelOf(ctx);
  const id = ctx.chatId ?? ctx.channelId;
  return isGatewayClient(channel) || !id ? undefined : `${channel}:${bareChat(channel, id)}`;
}
