// Stands in for OpenClaw around the plugin: one JSON request a line in, one answer a line out.

import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [entry, settings] = process.argv.slice(2);
const { config, pluginConfig } = JSON.parse(settings);
const hooks = {}, tools = {}, commands = {}, services = [];
const seen = { logs: [], sent: [], completions: [] };
let completion = { text: "{}", model: "one", stopReason: "stop", usage: { inputTokens: 7, outputTokens: 2 } };

const api = {
  pluginConfig,
  logger: { warn: (line) => seen.logs.push(line) },
  on: (name, handler) => (hooks[name] = handler),
  registerHook: (name, handler) => (hooks[name] = handler),
  registerTool: (create, { name }) => (tools[name] = create),
  registerCommand: ({ name, handler }) => (commands[name] = handler),
  registerService: (service) => services.push(service),
  runtime: {
    config: { current: () => config },
    llm: { complete: async (params) => (seen.completions.push(params), completion) },
    channel: { outbound: { loadAdapter: async () => ({ sendText: ({ to, text }) => seen.sent.push({ to, text }) }) } },
  },
};
(await import(pathToFileURL(entry))).default.register(api);

const actions = {
  hook: (name, event, ctx) => hooks[name](event, ctx),
  tool: async (name, args, ctx) => (await tools[name](ctx)?.execute("call", args))?.content[0].text,
  command: async (name, ctx) => (await commands[name](ctx)).text,
  start: () => services[0].start(),
  seen: () => seen,
  completeWith: (result) => void (completion = result),
  skipAhead(ms) {
    const now = Date.now;
    Date.now = () => now() + ms;
  },
  async redact(texts) {
    const { redact } = await import(new URL("redact.js", pathToFileURL(entry)));
    return texts.map(redact);
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [action, ...args] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: (await actions[action](...args)) ?? null }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
}
process.exit();
