// Engram's plugin for OpenClaw. `engram install openclaw` copies this folder and adds the JSON files.

import { Capture } from "./capture.js";
import { Context } from "./context.js";
import { readBundled } from "./files.js";
import { Host } from "./host.js";
import { Notices } from "./notices.js";
import { Outbox } from "./outbox.js";
import { People } from "./people.js";
import { presence } from "./presence.js";
import { Service } from "./service.js";
import { Spool } from "./spool.js";
import { Notes } from "./state.js";
import { registerTools } from "./tools.js";

const CONTEXT_TIMEOUT_MS = 500;
const { version, engram } = readBundled("package.json");

function assemble(api) {
  const host = new Host(api);
  const parts = { host, log: (message) => host.log(message) };
  parts.notes = new Notes(engram.home);
  parts.service = new Service(engram.home);
  parts.spool = new Spool(engram.home);
  parts.outbox = new Outbox(parts.service, parts.spool, parts.log);
  parts.people = new People(parts.notes, host);
  parts.capture = new Capture(parts);
  parts.context = new Context(parts);
  parts.notices = new Notices(parts);
  return parts;
}

/** OpenClaw loads several copies of a plugin into one process, and they must see the same turns. */
function sharedParts(api) {
  const parts = (globalThis[Symbol.for(`engram ${version} ${engram.home}`)] ??= assemble(api));
  parts.host.api = api;
  return parts;
}

function hooks(timeoutMs) {
  return {
    async before_prompt_build({ context, notices }, event, ctx) {
      const { run, stable, recalled } = await context.forPrompt(event, ctx, timeoutMs);
      notices.noteTurn(run, ctx);
      const forTurn = [recalled, notices.warningFor(run)].filter(Boolean).join("\n\n");
      return { appendSystemContext: stable || undefined, prependContext: forTurn || undefined };
    },
    async agent_end({ capture, outbox }, event, ctx) {
      capture.turnEnded(event, ctx);
      // The reply does not wait for this hook, but a one-off command does before it exits.
      await outbox.settled();
    },
    message_received: ({ capture }, event, ctx) => capture.arrived(event, ctx),
    after_tool_call: ({ capture }, event, ctx) => capture.toolFinished(event, ctx),
    session_end: ({ capture }, event, ctx) => capture.sessionEnded(ctx.sessionKey ?? event.sessionKey, event.reason),
    after_compaction: ({ capture }, _event, ctx) => capture.sessionEnded(ctx.sessionKey, "compaction"),
    subagent_spawned: ({ capture }, event, ctx) => capture.childSpawned(event, ctx),
    subagent_ended: ({ capture }, event) => capture.childEnded(event),
  };
}

export default {
  id: "engram",
  name: "Engram",
  register(api) {
    const plugin = () => sharedParts(api);
    for (const [name, handle] of Object.entries(hooks(api.pluginConfig?.contextTimeoutMs ?? CONTEXT_TIMEOUT_MS))) {
      api.on(name, async (event, ctx) => {
        try {
          return await handle(plugin(), event, ctx ?? {});
        } catch (error) {
          api.logger.warn(`engram: ${name} failed: ${error.code ?? error.stack}`);
          return undefined;
        }
      });
    }
    // The only hook that says whether a chat is a group.
    api.registerHook("message:preprocessed", (event) => plugin().people.noteChatKind(event.context), {
      name: "engram-chat-kind",
      description: "Tells Engram whether a chat is a group",
    });
    registerTools(api, plugin);
    api.registerCommand({
      name: "engram",
      description: "Show the memory's status and today's spend",
      handler: async (ctx) => ({ text: await plugin().notices.status(ctx) }),
    });
    api.registerService(presence(plugin, new Host(api)));
  },
};
