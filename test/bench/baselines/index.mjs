import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Agent } from '../support/agent.mjs';
import { Peer } from '../support/peer.mjs';
import { run, start, suiteFolder } from '../support/scratch.mjs';

const launch = (file, ...args) => new Peer(process.execPath, [join(import.meta.dirname, file), ...args]);

export const runBare = () => run(process.execPath, ['-e', '']);

/** A Node process that does nothing, for its memory. */
export const idleBare = () => start(process.execPath, ['-e', 'setInterval(() => {}, 1e6)']);

/** Gives a function that fetches a reply of so many bytes through two processes, as the shim and the daemon are. */
export async function startRelay() {
  const socket = join(suiteFolder('relay'), 'socket');
  await launch('relay-server.mjs', socket).request('listen');
  const front = launch('relay-front.mjs', socket);
  return async (bytes) => {
    const reply = await front.request('echo', { bytes });
    assert.equal(reply.bytes, bytes);
    return reply;
  };
}

/** Gives a function that fetches a skill's text from its folder, through a relay that only looks at the files. */
export async function startLooks() {
  const socket = join(suiteFolder('looks'), 'socket');
  await launch('looks.mjs', socket).request('listen');
  const front = launch('relay-front.mjs', socket);
  return async (folder, skill) => {
    const reply = await front.request('read', { folder });
    assert(JSON.parse(reply.result.text).markdown.includes(skill.probe));
    return reply;
  };
}

/** Gives the address of a bare server that answers `/N` with N bytes. */
export async function startBareHttp() {
  return `http://127.0.0.1:${(await launch('http.mjs').request('listen')).result}`;
}

/** Has an `HttpClient` of that server fetch so many bytes. */
export async function fetchBytes(client, bytes) {
  const reply = await client.send('GET', `/${bytes}`);
  assert.equal(reply.bytes, bytes);
  return reply;
}

export const startStock = (library, era) => new Agent(launch('stock.mjs', library.folder), era).open();

/** An agent that reaches the home's running daemon through a bare pipe. */
export function startPipe(home) {
  const args = [join(import.meta.dirname, 'pipe.cjs'), join(home.path, 'daemon.sock')];
  return new Agent(new Peer(process.execPath, args, home.options)).open();
}

/** Agents whose edits go through plain relays to a server that only stores them. It takes over the home's store. */
export async function startPuts(home, agents) {
  const socket = join(suiteFolder('puts'), 'socket');
  await launch('puts.mjs', join(home.path, 'store.mdb'), socket).request('listen');
  return Array.from({ length: agents }, () => new Agent(launch('relay-front.mjs', socket)));
}

export const copyFolder = (folder) => run('cp', ['-r', folder, join(suiteFolder('copy'), 'skills')]);

/** MiniSearch in a process of its own, holding these `fields` of the library's skills. */
export async function startMiniSearch(library, fields) {
  const peer = new Peer(process.execPath, ['--expose-gc', join(import.meta.dirname, 'minisearch.mjs'), ...fields]);
  let buildMs = 0;
  for (let index = 0; index < library.size; index++) {
    const { ref, name, description, text } = library.skillAt(index);
    buildMs += (await peer.request('add', { id: ref, name, description, body: text() })).result;
  }
  await peer.request('collectGarbage');
  return { peer, buildMs, search: (query) => peer.request('search', query) };
}

/** Gives a function that makes durable writes for so many milliseconds, and returns their rate. */
export function startLmdb(writers, value) {
  const peer = launch('lmdb.mjs', join(suiteFolder('lmdb'), 'store.mdb'));
  return async (ms) => (await peer.request('write', { writers, value, ms })).result;
}
