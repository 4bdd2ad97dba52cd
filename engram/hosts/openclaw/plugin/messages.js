// Reading OpenClaw's messages.

import { clip } from "./redact.js";

const MESSAGE_CHARS = 400_000;
const SILENCE = /^(NO_REPLY|HEARTBEAT_OK|ANNOUNCE_SKIP|REPLY_SKIP)$/;

export function textOf({ content }) {
  if (!Array.isArray(content)) return typeof content === "string" ? content.trim() : "";
  const parts = content.filter((part) => part?.type === "text").map((part) => part.text);
  return parts.join("\n").trim();
}

/** What a person or the assistant said, as against tool results, summaries, errors and silence. */
export function isSpeech(message) {
  const isReply =
    message?.role === "assistant" && message.stopReason !== "error" && message.model !== "delivery-mirror";
  const text = isReply || message?.role === "user" ? textOf(message) : "";
  return text !== "" && !(isReply && SILENCE.test(text));
}

export function toMessage(message, name) {
  const time = new Date(message.timestamp ?? NaN);
  return {
    role: message.role,
    content: clip(textOf(message), MESSAGE_CHARS),
    id: message.idempotencyKey?.slice(0, 512),
    name: name?.slice(0, 512) || undefined,
    at: Number.isNaN(time.getTime()) ? undefined : time.toISOString(),
  };
}

/** `agent_end` repeats the whole history. This is the part from the turn's own prompt on. */
export function sincePrompt(messages, prompt, startedAt) {
  const isPrompt = (message) =>
    message?.role === "user" && textOf(message) === prompt && !(message.timestamp < startedAt - 60_000);
  const exact = messages.findLastIndex(isPrompt);
  const start = exact >= 0 ? exact : messages.findLastIndex((message) => message?.role === "user");
  return start >= 0 ? messages.slice(start) : [];
}

export function recentTools(messages) {
  const calls = messages
    .slice(-20)
    .flatMap((message) => (Array.isArray(message?.content) ? message.content : []))
    .filter((part) => part?.type === "toolCall");
  const names = calls.map((call) => (call.name === "tool_call" ? call.arguments?.id : call.name));
  return [...new Set(names.filter((name) => typeof name === "string" && name && name.length <= 512))];
}

/** A child's prompt wraps its task in OpenClaw's instructions. */
export function taskIn(prompt) {
  const task = /\[Subagent Task\]:?\s*\n([\s\S]*?)(?:\n+Begin\. Execute the assigned task[^\n]*)?$/.exec(prompt);
  return clip((task?.[1] ?? prompt).trim(), MESSAGE_CHARS);
}
