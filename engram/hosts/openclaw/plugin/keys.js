// What OpenClaw's session keys and contexts say by themselves.

import fs from "node:fs";
import path from "node:path";

export const OWNER = "owner";

export const isIncognito = (key) => /(^|:)incognito-/i.test(key);
export const isSubagent = (key) => /^agent:[^:]+:subagent:/.test(key);
/** Sessions that no person talks in. */
export const isMachinery = (key) => /(^|:)(cron|hook|temp|internal-session-effects|active-memory):/.test(key);
/** The gateway's own clients: the web chat, the terminal and the apps. */
export const isGatewayClient = (channel) => !channel || channel === "webchat";

export const agentOf = (ctx) => ctx.agentId ?? /^agent:([^:]+):/.exec(ctx.sessionKey)?.[1] ?? "main";
export const channelOf = (ctx) => ctx.channel ?? ctx.messageProvider;

/** The topics and threads of a group have its members, so they share its memory. */
export function groupInKey(key) {
  const found = /^agent:[^:]+:([^:]+):(?:[^:]+:)??(?:group|channel|room):(.+?)(?::(?:topic|thread|sender):.*)?$/.exec(key);
  return found ? `${found[1]}:${found[2]}` : undefined;
}

export const isDirectKey = (key) => /:(direct|dm):/.test(key);

/** One spelling for `telegram:-100500`, `telegram:group:-100500` and `-100500`. */
export function bareChat(channel, id = "") {
  const local = String(id).startsWith(`${channel}:`) ? String(id).slice(channel.length + 1) : String(id);
  return local.replace(/^(group|channel|room|chat|user|conversation):/, "").replace(/:(topic|thread):.*$/, "");
}

/** `user`, or the kind of machinery that started the turn. */
export function triggerOf(ctx) {
  if (ctx.trigger === "heartbeat" || ctx.trigger === "cron") return ctx.trigger;
  const isRelayed = (ctx.inputProvenance?.kind ?? "external_user") !== "external_user";
  const isAnnouncement = ctx.runId?.startsWith("announce:");
  const isPerson = (ctx.trigger ?? "user") === "user" && !isRelayed && !isAnnouncement;
  return isPerson && !isMachinery(ctx.sessionKey) ? "user" : "internal";
}

/** The repository's name. An agent's own workspace is usually a repository too, but it is no project. */
export function projectOf(ctx, workspace) {
  const key = ctx.activeProjectKeys?.[0];
  if (!key || !workspace) return undefined;
  const isWorkspace = key.startsWith("path:")
    ? `${realPath(workspace)}/`.startsWith(`${realPath(key.slice("path:".length))}/`)
    : gitConfig(workspace).includes(key.slice(key.indexOf("/") + 1));
  return isWorkspace ? undefined : path.basename(key);
}

function realPath(folder) {
  return fs.existsSync(folder) ? fs.realpathSync(folder) : folder;
}

function gitConfig(folder) {
  const file = path.join(folder, ".git", "config");
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
}
