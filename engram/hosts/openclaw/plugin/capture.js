// Turns OpenClaw's hooks into Engram's events.

import { randomUUID } from "node:crypto";

import { agentOf, isIncognito, triggerOf } from "./keys.js";
import { isSpeech, sincePrompt, taskIn, textOf, toMessage } from "./messages.js";
import { clip, mapStrings } from "./redact.js";
import { RecentMap } from "./state.js";

const TOOL_CHARS = 8_000;
/** The catalogue's wrappers repeat the real call, and what memory tools return is known already. */
const UNREPORTED_TOOLS = /^(tool_(call|search|describe)|memory_.*)$/;
/** A gateway that stops has not ended the conversation. */
const NOT_AN_END = ["shutdown", "restart"];

export class Capture {
  /** By session key, in which OpenClaw runs one turn at a time. */
  #runs = new RecentMap(500);
  #results = new RecentMap(200);
  #failedTools = new RecentMap(500);

  constructor({ people, notes, outbox }) {
    Object.assign(this, { people, notes, outbox });
  }

  /** The turn that is under way in a host session. */
  current(key) {
    const run = this.#runs.get(key);
    return run?.isOver ? undefined : run;
  }

  /** Only the prompt hook is told where a turn came from, so the later hooks ask this record. */
  begin(event, ctx) {
    if (!ctx.sessionKey || isIncognito(ctx.sessionKey)) return undefined;
    const earlier = this.#runs.get(ctx.sessionKey);
    const run = {
      id: ctx.runId ?? randomUUID(),
      trigger: triggerOf(ctx),
      session: this.people.sessionOf(ctx),
      prompt: (event.currentUserMessage ?? event.prompt ?? "").trim(),
      startedAt: Date.now(),
      reported: new Set(),
    };
    // After a model error, OpenClaw tries the same turn again.
    if (earlier?.id === run.id) Object.assign(run, { reported: earlier.reported, startedAt: earlier.startedAt });
    this.#runs.set(ctx.sessionKey, run);
    if (run.session?.parent) this.#reportSpawn(run.session, run.prompt);
    else if (run.session && run.trigger === "user") this.people.noteSpeaker(ctx, run.session);
    return run;
  }

  /** OpenClaw may steer a message into the running turn, whose tools are then no longer one person's. */
  arrived(event, ctx) {
    const arrival = this.people.noteArrival(event, ctx);
    const run = arrival && this.current(arrival.sessionKey);
    if (!run?.session) return;
    const newcomer = this.people.sessionOf(arrival);
    if (!newcomer || !this.people.shareMemory(newcomer, run.session)) run.isOverheard = true;
  }

  turnEnded(event, ctx) {
    const known = this.#runs.get(ctx.sessionKey);
    const run = known && (!ctx.runId || known.id === ctx.runId) ? known : this.begin({}, ctx);
    if (!run) return;
    run.isOver = true;
    const messages = sincePrompt(event.messages ?? [], run.prompt, run.startedAt);
    // A child's parent may have become known only after its prompt was built.
    if (!run.session && this.notes.parents.has(ctx.sessionKey) && messages.length) {
      run.session = this.people.sessionOf(ctx);
      if (run.session) this.#reportSpawn(run.session, textOf(messages[0]));
    }
    if (run.session?.parent) this.#keepResult(run.session, messages);
    if (run.trigger !== "user") this.#reportSkip(run, ctx);
    else if (run.session) this.#reportTurn(run, ctx, messages);
  }

  toolFinished(event, ctx) {
    const run = this.current(ctx.sessionKey);
    const isScheduled = run?.trigger === "heartbeat" || run?.trigger === "cron";
    if (!run?.session || isScheduled || UNREPORTED_TOOLS.test(event.toolName)) return;
    const { exitCode, status } = event.result?.details ?? {};
    const ok = !event.error && !event.result?.isError && !exitCode && status !== "error" && status !== "failed";
    const job = `${ctx.sessionKey} ${event.toolName}`;
    if (!ok) this.#failedTools.set(job, true);
    const fields = {
      type: "tool_result",
      session: run.session,
      tool: event.toolName,
      input: mapStrings(event.params, (text) => clip(text, TOOL_CHARS)),
      ok,
      output: ok ? undefined : clip(String(event.error ?? textOf(event.result ?? {})), TOOL_CHARS),
    };
    const key = ["tool", ctx.sessionKey, run.id, event.toolCallId ?? randomUUID()];
    // A success teaches something only after a failure.
    this.outbox.send(key, fields, { worthSpooling: this.#failedTools.has(job) });
  }

  /** It ends for each person or group that shared the host's session. */
  sessionEnded(key, reason) {
    if (NOT_AN_END.includes(reason)) return;
    const byScope = this.people.speakers(key).map(({ session }) => [this.people.scopeOf(session), session]);
    for (const session of new Map(byScope).values()) {
      const fields = { type: "session_end", session, reason: reason === "compaction" ? "compact" : "end" };
      this.outbox.send([randomUUID()], fields);
    }
  }

  childSpawned(event, ctx) {
    const parent = this.#runs.get(ctx.requesterSessionKey)?.session;
    if (!parent || isIncognito(event.childSessionKey)) return;
    this.notes.parents.set(event.childSessionKey, parent);
    this.notes.save();
  }

  childEnded({ targetSessionKey: key, outcome, runId }) {
    const session = this.notes.parents.has(key) && this.people.sessionOf({ sessionKey: key });
    if (!session) return;
    const { text, failed } = this.#results.get(key) ?? {};
    const ok = (outcome ?? "ok") === "ok" && !failed;
    this.#results.delete(key);
    this.outbox.send(["agent_end", key, runId], { type: "agent_end", session, result: text, ok });
  }

  #reportSpawn(session, prompt) {
    this.outbox.send(["agent_spawn", session.id], { type: "agent_spawn", session, task: taskIn(prompt) });
  }

  /** `subagent_ended` has no result, and `agent_end` calls a model error a success. */
  #keepResult(session, messages) {
    const replies = messages.filter((message) => message?.role === "assistant");
    const last = replies.findLast(isSpeech);
    const text = last ? toMessage(last).content : this.#results.get(session.id)?.text;
    this.#results.set(session.id, { text, failed: replies.at(-1)?.stopReason === "error" });
  }

  /** The service only counts these, so their text stays here. */
  #reportSkip(run, ctx) {
    const session = run.session ?? { id: ctx.sessionKey, user: "openclaw:system", agent: agentOf(ctx) };
    const fields = { type: "turn", session, trigger: run.trigger, messages: [] };
    this.outbox.send(["turn", ctx.sessionKey, run.id], fields, { worthSpooling: false });
  }

  #reportTurn(run, ctx, messages) {
    for (const { session, said } of this.#bySpeaker(run, ctx, messages)) {
      const fresh = said.filter(({ role, content }) => !run.reported.has(`${session.user} ${role} ${content}`));
      if (!fresh.length) continue;
      const key = ["turn", ctx.sessionKey, run.id, run.reported.size];
      for (const { role, content } of fresh) run.reported.add(`${session.user} ${role} ${content}`);
      this.outbox.send(key, { type: "turn", session, messages: fresh.slice(-1_000) });
    }
    this.notes.lastTurnAt = Date.now();
    this.notes.save();
  }

  /** A later user message was steered into the turn. It counts if a channel delivered it, as its sender's. */
  #bySpeaker(run, ctx, messages) {
    const arrivals = this.people.arrivals(ctx.sessionKey);
    const parts = [{ session: run.session, said: [] }];
    for (const message of messages.filter(isSpeech)) {
      let name;
      if (message === messages[0]) {
        name = arrivals.find((arrival) => arrival.senderId === ctx.senderId)?.name;
      } else if (message.role === "user") {
        const arrival = arrivals.find(({ text }) => text === textOf(message));
        const session = arrival && this.people.sessionOf({ ...ctx, ...arrival });
        if (!session) continue;
        name = arrival.name;
        parts.push({ session: { ...session, project: run.session.project }, said: [] });
      }
      parts.at(-1).said.push(toMessage(message, run.session.group && name));
    }
    return parts;
  }
}
