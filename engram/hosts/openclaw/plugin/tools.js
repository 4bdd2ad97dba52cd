// The five memory tools. The service runs them; the model's arguments never choose the session.

import { readBundled } from "./files.js";
import { isIncognito } from "./keys.js";
import { ServiceDown } from "./service.js";

const TIMEOUT_MS = 120_000;

export function registerTools(api, plugin) {
  for (const { name, title, description, parameters } of readBundled("tools.json")) {
    const create = (ctx) => {
      if (isIncognito(ctx.sessionKey ?? "")) return null;
      const execute = async (_callId, args) => {
        const text = await runTool(plugin(), name, args ?? {}, ctx.sessionKey);
        return { content: [{ type: "text", text }], details: {} };
      };
      // Without "direct-only" the model would have to search for the tool first.
      return { name, label: title, description, parameters, catalogMode: "direct-only", execute };
    };
    api.registerTool(create, { name });
  }
}

async function runTool({ capture, context, outbox, service }, name, args, sessionKey) {
  const run = capture.current(sessionKey);
  if (!run?.session || run.isOverheard) {
    throw new Error("Memory is not available in this turn, because it is not one person's or group's.");
  }
  await outbox.settled();
  let answer;
  try {
    answer = await service.post(`/hosts/tools/${name}`, { session: run.session, arguments: args }, TIMEOUT_MS);
  } catch (error) {
    const step = error instanceof ServiceDown ? "engram start" : "engram doctor";
    throw new Error(`Memory is not available: ${error.message}. Its owner can run \`${step}\`.`);
  }
  if (!answer.ok) throw new Error(answer.text);
  if (name === "memory_forget") context.dropCopies();
  return answer.text;
}
