// Lends each agent's model to the service, as an OpenAI-shaped endpoint without tools or history.
// It has a listener of its own, because the gateway's may be reachable from other machines.

import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import http from "node:http";

import { textOf } from "./messages.js";
import { readBody } from "./service.js";

const BODY_BYTES = 2 * 1024 * 1024;
const ROUTE = /^\/([\w-]+)\/chat\/completions$/;

const failure = (status, message) => [status, { error: { message, type: "openclaw_error" } }];

export class Lender {
  #token = randomBytes(24).toString("hex");
  #server = http.createServer((request, response) => this.#serve(request, response));

  constructor(host) {
    this.host = host;
  }

  async start() {
    await once(this.#server.listen(0, "127.0.0.1").unref(), "listening");
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  /** By agent. */
  endpoints() {
    const base = `http://127.0.0.1:${this.#server.address().port}`;
    return Object.fromEntries(this.host.agents().map((id) => [id, { api_base: `${base}/${id}`, api_key: this.#token }]));
  }

  async #serve(request, response) {
    const abandoned = new AbortController();
    response.on("close", () => abandoned.abort());
    const [status, body] = await this.#answer(request, abandoned.signal);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  }

  async #answer(request, signal) {
    const given = Buffer.from(request.headers.authorization ?? "");
    const expected = Buffer.from(`Bearer ${this.#token}`);
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return failure(401, "Wrong token.");
    const agentId = ROUTE.exec(request.url)?.[1];
    if (request.method !== "POST" || !this.host.agents().includes(agentId)) return failure(404, "No such agent.");
    let params;
    try {
      params = toParams(JSON.parse(await readBody(request, BODY_BYTES)));
    } catch (error) {
      return error instanceof RangeError ? failure(413, error.message) : failure(400, "Not a chat completion.");
    }
    try {
      return toCompletion(await this.host.complete({ ...params, agentId, signal, purpose: "engram.memory" }));
    } catch (error) {
      // The provider's message may quote the conversation.
      const status = error.code === "LLM_COMPLETION_NOT_AUTHORIZED" ? 403 : 502;
      return failure(status, `OpenClaw could not call its model (${error.code ?? error.name}).`);
    }
  }
}

function toParams(body) {
  const messages = body.messages.map((message) => ({
    role: message.role === "developer" ? "system" : message.role,
    content: textOf(message),
  }));
  return { messages, maxTokens: body.max_completion_tokens ?? body.max_tokens };
}

function toCompletion({ text, model, stopReason, usage = {} }) {
  if (stopReason === "error" || stopReason === "aborted") return failure(502, "OpenClaw's model failed.");
  const input = (usage.inputTokens ?? 0) + (usage.cacheReadTokens ?? 0) + (usage.cacheWriteTokens ?? 0);
  const output = usage.outputTokens ?? 0;
  const message = { role: "assistant", content: text };
  const completion = {
    id: `chatcmpl-${randomBytes(8).toString("hex")}`,
    object: "chat.completion",
    created: Math.floor(Date.now() / 1000),
    model,
    choices: [{ index: 0, message, finish_reason: stopReason === "length" ? "length" : "stop" }],
    usage: input ? { prompt_tokens: input, completion_tokens: output, total_tokens: input + output } : undefined,
  };
  return [200, completion];
}
