// Which workspace files OpenClaw puts into the prompt whole, so that Engram need not.
// In doubt a file counts as not loaded: a line told twice costs less than one told by nobody.

import fs from "node:fs";
import path from "node:path";

/** In the order in which they draw on OpenClaw's total. */
const FILES = ["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md"];
const KNOWN_TO_ENGRAM = ["IDENTITY.md", "USER.md", "MEMORY.md"];
const DEFAULTS = { bootstrapMaxChars: 20_000, bootstrapTotalMaxChars: 60_000, contextInjection: "always" };
const USER_CHARS = 4_000;
const OWN_RUNTIMES = ["openclaw", "pi"];

export function loadedWhole(host, agent, ctx) {
  const config = host.config();
  const { defaults, entries, list } = config.agents ?? {};
  const own = entries?.[agent] ?? list?.find(({ id }) => id.toLowerCase() === agent);
  const settings = { ...DEFAULTS, ...defaults, ...own };
  if (settings.contextInjection !== "always") return [];
  const workspace = host.workspace(agent) ?? ctx.workspaceDir;
  let left = settings.bootstrapTotalMaxChars;
  const whole = FILES.filter((name) => {
    const limit = Math.min(settings.bootstrapMaxChars, left, name === "USER.md" ? USER_CHARS : Infinity);
    const length = lengthOf(workspace, name);
    left -= Math.min(length, limit);
    return length <= limit && KNOWN_TO_ENGRAM.includes(name);
  });
  // Codex is only given a pointer to MEMORY.md.
  return hasOwnRuntime(config, [own, defaults], ctx) ? whole : whole.filter((name) => name !== "MEMORY.md");
}

/** OpenAI's models run on Codex unless the config says otherwise. */
function hasOwnRuntime(config, agents, { modelProviderId: provider = "", modelId: model }) {
  const entries = [`${provider}/${model}`, `${provider}/*`].flatMap((name) => agents.map((each) => each?.models?.[name]));
  const providers = config.models?.providers?.[provider];
  const policies = [...entries, providers?.models?.find(({ id }) => id === model), providers];
  const chosen = policies.map((each) => each?.agentRuntime?.id).find((id) => id && id !== "auto");
  return chosen ? OWN_RUNTIMES.includes(chosen) : !/^openai$|codex|-cli$/.test(provider);
}

function lengthOf(workspace, name) {
  try {
    return fs.readFileSync(path.join(workspace, name), "utf8").trimEnd().length;
  } catch {
    return 0;
  }
}
