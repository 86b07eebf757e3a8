import assert from 'node:assert/strict';
import { holding } from '../support/steps.mjs';

/**
 * Turns rows of `[route as it is declared, text that the reply must hold, body]` into steps. `{id}` is `idOf(round)`.
 * A DELETE answers with nothing, so in place of the text it has to make its own address answer 404.
 */
export function routeSteps(client, idOf, table) {
  const step = (name, expected, body) => async (round) => {
    const [verb, template] = name.split(',')[0].split(' ');
    const path = template.replace('{id}', encodeURIComponent(idOf(round))).replace('{path}', 'notes.md');
    const input = await body?.(round);
    const reply = await (verb === 'GET' && input
      ? client.send(verb, `${path}?${new URLSearchParams(input)}`)
      : client.send(verb, path, input));
    if (verb !== 'DELETE') return holding(expected, reply);
    await assert.rejects(client.send('GET', path), /gave 404/);
    return reply;
  };
  return Object.fromEntries(table.map((row) => [row[0], step(...row)]));
}

/** The JSON at an address, for a step whose input depends on it. */
export const fetchJson = async (client, ...request) => JSON.parse((await client.send(...request)).text);
