// The service's own redaction, for what waits on disk. engram/text/redact.py describes the patterns.

import { readBundled } from "./files.js";

const REDACTED = "[redacted]";
const { parts, rules } = readBundled("secret_patterns.json");
const RULES = rules.map(({ needs, pattern, ignore_case }) => ({
  needs,
  expression: new RegExp(
    pattern.replace(/<([A-Z_]+)>/g, (_, name) => parts[name]),
    ignore_case ? "gi" : "g",
  ),
}));

export function redact(text) {
  const lowered = text.toLowerCase();
  return RULES.filter(({ needs }) => needs.some((word) => lowered.includes(word))).reduce(
    (result, { expression }) => result.replace(expression, `$1${REDACTED}`),
    text,
  );
}

/** A copy of a JSON value with `change(text, key)` applied to each string. */
export function mapStrings(value, change) {
  const text = JSON.stringify(value, (key, item) => (typeof item === "string" ? change(item, key) : item));
  return JSON.parse(text ?? "null");
}

/** In `{"password": "hunter2"}` only the key gives the secret away. */
function redactField(text, key) {
  const opening = JSON.stringify({ [key]: text.slice(0, 200) });
  return redact(opening).startsWith(`{${JSON.stringify(key)}:"${REDACTED}`) ? REDACTED : redact(text);
}

/** Ids are left alone: changing one would move the event to another scope. */
export function redactEvent(event) {
  const clean = { ...event };
  for (const field of ["task", "result", "input", "output"].filter((name) => name in event)) {
    clean[field] = mapStrings(event[field], redactField);
  }
  if (event.messages) {
    clean.messages = event.messages.map((message) => ({ ...message, content: redact(message.content) }));
  }
  return clean;
}

/** The start and end of a long text. It is redacted first, since half a secret matches no pattern. */
export function clip(text, limit) {
  if (text.length <= limit) return text;
  const margin = 16 * limit;
  const head = redact(text.slice(0, margin)).slice(0, limit / 2);
  const tail = redact(text.slice(-margin)).slice(-limit / 2);
  return `${head}\n[...]\n${tail}`;
}
