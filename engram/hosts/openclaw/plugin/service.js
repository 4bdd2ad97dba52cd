// Requests to the Engram service.

import http from "node:http";
import path from "node:path";

import { readJson } from "./files.js";

const LOOPBACK = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\]):\d+\/?$/;

export class ServiceDown extends Error {}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export async function readBody(stream, limit = Infinity) {
  const chunks = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size <= limit) chunks.push(chunk);
  }
  if (size > limit) throw new RangeError("The body is too large.");
  return Buffer.concat(chunks).toString("utf8");
}

export class Service {
  constructor(home) {
    this.file = path.join(home, "service.json");
  }

  /** Read afresh, because a restart changes it. A crashed service's port may be anybody's by now. */
  address() {
    const found = readJson(this.file);
    return found && LOOPBACK.test(found.url) && isRunning(found.pid) ? found : undefined;
  }

  async post(route, body, timeoutMs) {
    const address = this.address();
    if (!address) throw new ServiceDown("the Engram service is not running");
    // Not fetch: OpenClaw may point that at a proxy.
    const response = await new Promise((resolve, reject) => {
      const options = {
        method: "POST",
        agent: false,
        signal: AbortSignal.timeout(timeoutMs),
        headers: { authorization: `Bearer ${address.token}`, "content-type": "application/json" },
      };
      http
        .request(new URL(route, address.url), options, resolve)
        .on("error", () => reject(new ServiceDown("the Engram service does not answer")))
        .end(JSON.stringify(body));
    });
    const text = await readBody(response);
    if (response.statusCode >= 300) throw new Error(`${route} answered ${response.statusCode}`);
    return JSON.parse(text);
  }
}
