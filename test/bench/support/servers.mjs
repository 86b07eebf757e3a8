import { writeFile } from './library.mjs';

/** An entry of `.mcp.json` with one secret. Nothing starts it. */
export function serverEntry(name) {
  return { command: 'node', args: [`${name}.js`], env: { API_KEY: `not-a-real-key-of-${name}` } };
}

export function writeServers(file, names, otherKeys = {}) {
  const mcpServers = Object.fromEntries(names.map((name) => [name, serverEntry(name)]));
  writeFile(file, `${JSON.stringify({ ...otherKeys, mcpServers }, null, 2)}\n`);
}
