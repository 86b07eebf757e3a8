import assert from 'node:assert/strict';

export const ERAS = { legacy: '2025-11-25', modern: '2026-07-28' };

const CLIENT = { name: 'bench', version: '1.0.0' };
const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': ERAS.modern,
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': CLIENT,
};

/** An MCP client over anything with a `Peer`'s `request`. Its skill calls check what comes back. */
export class Agent {
  constructor(peer, era = ERAS.legacy) {
    this.peer = peer;
    this.era = era;
  }

  async open() {
    const { result } =
      this.era === ERAS.modern
        ? await this.request('server/discover')
        : await this.request('initialize', { protocolVersion: this.era, capabilities: {}, clientInfo: CLIENT });
    if (this.era === ERAS.legacy) this.peer.notify('notifications/initialized');
    this.instructions = result.instructions ?? '';
    return this;
  }

  request(method, params = {}) {
    return this.peer.request(method, this.era === ERAS.modern ? { ...params, _meta: MODERN_META } : params);
  }

  /** The reply, with the tool's JSON as `data`. A tool's error is thrown with its `code`. */
  async call(name, input = {}) {
    const reply = await this.request('tools/call', { name, arguments: input });
    const { text } = reply.result.content[0];
    if (reply.result.isError) {
      throw Object.assign(new Error(`${name}: ${text.slice(0, 600)}`), { code: /"code":"(\w+)"/.exec(text)?.[1] });
    }
    return { ...reply, data: JSON.parse(text) };
  }

  manage(action, data) {
    return this.call('skill_manage', { action, data });
  }

  async read(skill) {
    const reply = await this.call('skill_read', { ref: skill.ref });
    assert(reply.data.markdown.includes(skill.probe), `A read of ${skill.ref} gave other text`);
    return reply;
  }

  async tree() {
    const reply = await this.call('skill_tree');
    assert(reply.data.groups[0].skills.length > 0, 'The tree is empty');
    return reply;
  }

  async list() {
    const reply = await this.call('skills_list');
    assert(reply.data.skills[0]?.ref, 'The list is empty');
    return reply;
  }

  /** Searches with words of the skill, and says whether it was `found`. */
  async search(skill) {
    const reply = await this.call('skills_search', { query: skill.query });
    assert(reply.data.skills.length > 0, `Nothing was found for "${skill.query}"`);
    return { ...reply, found: reply.data.skills.some(({ ref }) => ref === skill.ref) };
  }

  /** Replaces the skill's text. */
  async write(skill, markdown) {
    const [groupId, id] = skill.ref.split('/');
    const reply = await this.manage('skill.upsert', { groupId, id, markdown });
    assert.equal(reply.data.skill.id, id);
    return reply;
  }

  close() {
    return this.peer.close();
  }
}
