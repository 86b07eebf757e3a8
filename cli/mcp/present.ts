import type { ServerView } from '../../protocol/methods/server-registry.ts';
import { paint, table } from '../terminal.ts';

/** Quoted where it could pass for two words or for another line, with invisible characters spelt out. */
function shown(text: string): string {
  if (/^[^\s"\p{C}]+$/u.test(text)) return text;
  return JSON.stringify(text).replace(/\p{C}|[^\S ]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}

function targetOf({ command, args = [], url }: ServerView): string {
  return [command ?? url ?? '', ...args].map(shown).join(' ');
}

function stateOf({ error, shadowed_by, enabled, approved }: ServerView): string {
  if (error) return paint('red', 'locked');
  if (shadowed_by) return paint('dim', 'shadowed');
  if (!enabled) return paint('dim', 'disabled');
  return approved ? 'approved' : paint('yellow', 'pending');
}

export function serverTable(servers: ServerView[]): string[] {
  const rows = servers.map((each) => [
    each.name,
    each.tier,
    each.source_mode,
    each.transport,
    stateOf(each),
    targetOf(each),
  ]);
  return table(['NAME', 'SCOPE', 'SOURCE', 'TRANSPORT', 'STATE', 'TARGET'], rows);
}

/** Every part of the entry, one a line. */
export function entryLines(server: ServerView): string[] {
  const pairs = (label: string, map: object = {}): [string, string][] =>
    Object.entries(map).map(([key, value]) => [
      label,
      `${shown(key)} = ${shown(typeof value === 'string' ? value : JSON.stringify(value))}`,
    ]);
  const rows: [string, string | undefined][] = [
    ['transport', server.transport],
    [server.command === undefined ? 'url' : 'runs', targetOf(server)],
    ['in', server.cwd && shown(server.cwd)],
    ...pairs('env', server.env),
    ...pairs('header', server.headers),
    ...pairs('other', server.extra),
  ];
  return rows.flatMap(([label, value]) => (value === undefined ? [] : [`  ${label.padEnd(10)}${value}`]));
}

export function serverLines(server: ServerView): (string | undefined)[] {
  const { name, id, tier, source_mode, version, file, description, error } = server;
  return [
    `${paint('bold', name)}  ${tier}, ${file ?? `${source_mode}, version ${version}`}, ${stateOf(server)}  (${id})`,
    description && `  ${'about'.padEnd(10)}${shown(description)}`,
    ...entryLines(server),
    error,
  ];
}
