// While a gateway runs: lends its models, and introduces it to each new service process.

import { readBundled } from "./files.js";
import { Lender } from "./lend.js";

const EVERY_MS = 5_000;
const { version } = readBundled("package.json");

/** In the shape that `api.registerService` takes. */
export function presence(plugin, host) {
  let lender, timer, introduced;

  async function introduce() {
    const { service, notes } = plugin();
    const address = service.address();
    const models = lender.endpoints();
    const introduction = JSON.stringify([address, models]);
    if (!address || introduction === introduced) return;
    const answer = await service.post("/hosts/models", { pid: process.pid, models }, EVERY_MS);
    introduced = introduction;
    notes.ownerIds = answer.owner_ids;
    notes.save();
  }

  // A failure is tried again at the next tick, and `engram doctor` shows one that lasts.
  const tick = () => Promise.allSettled([introduce(), plugin().notices.warnOwner()]);

  return {
    id: "engram",
    async start() {
      const { notes } = plugin();
      lender = new Lender(host);
      await lender.start();
      timer = setInterval(tick, EVERY_MS).unref();
      tick();
      notes.gateway = { pid: process.pid, version };
      notes.save();
    },
    stop() {
      clearInterval(timer);
      lender?.stop();
    },
  };
}
