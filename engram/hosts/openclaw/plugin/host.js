// Everything that the plugin asks of OpenClaw, apart from registering.

export class Host {
  /** `api` is replaced when OpenClaw reloads the plugin. */
  constructor(api) {
    this.api = api;
  }

  config() {
    return this.api.runtime.config?.current?.() ?? this.api.config ?? {};
  }

  agents() {
    const { entries = {}, list = [] } = this.config().agents ?? {};
    const ids = [...Object.keys(entries), ...list.map((agent) => agent.id)].map((id) => id.toLowerCase());
    return ids.length ? [...new Set(ids)] : ["main"];
  }

  workspace(agent) {
    return this.api.runtime.agent?.resolveAgentWorkspaceDir?.(this.config(), agent);
  }

  complete(params) {
    return this.api.runtime.llm.complete(params);
  }

  async send({ channel, to, accountId }, text) {
    const adapter = await this.api.runtime.channel.outbound.loadAdapter(channel);
    await adapter.sendText({ cfg: this.config(), to, text, accountId });
  }

  log(message) {
    this.api.logger.warn(`engram: ${message}`);
  }
}
