import { isEvidentlyPlain, isKeyLike } from './names.ts';
import { looksRandom } from './random.ts';

/** Where a secret is in a string, and the name that it goes by there. */
export interface Finding {
  start: number;
  end: number;
  name: string;
}

export function shifted(findings: Finding[], by: number): Finding[] {
  return findings.map(({ start, end, name }) => ({ start: start + by, end: end + by, name }));
}

/** Most arguments: too short for a token, and with nothing that could part a name from its value. */
const SHORT_WORD = /^[^\s=:]{0,18}$/;
/** In each, group 1 is the secret. */
const SHAPES: [name: string, pattern: RegExp][] = [
  ['password', /:\/\/[^\s:/]{0,200}:(?!\d+(?:[/?#]|$))([^\s/]{1,500}|[^\s@]{1,500})@/dg],
  // A database's URL has no @ in its path, so a password that was not escaped runs to the last one.
  [
    'password',
    /\b(?:postgres|mysql|mariadb|mongodb|redis|amqp|mssql)[\w+]{0,20}:\/\/[^\s:/]{0,200}:([^\s"'?,;]{1,500})@/dg,
  ],
  // No scheme: Go's `user:password@tcp(host)` and Oracle's `user/password@host:1521`.
  [
    'password',
    /(?<=^|[\s=]|thin:)(?!jdbc:)[\w.-]{1,100}[:/](?!\/)((?:(?!:\/\/)\S){1,500})@(?:tcp\(|unix\(|(?:\/\/)?(?!sha\d)[\w.-]+:\d)/dg,
  ],
  ['token', /:\/\/([^\s:/@]{16,500})@/dg],
  ['token', /\bBearer +([^\s"']{6,})/dg],
  [
    'token',
    /(?<![\w-])((?:sk|[sr]k_live|[sr]k_test|gh[pousr]|github_pat|glpat|xox[a-z]|ntn|sbp|hf|lin_api|tvly)[-_](?=[\w-]{0,60}[\dA-Z])[\w-]{16,})/dg,
  ],
  ['token', /(?<![\w-])(AKIA[0-9A-Z]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)/dg],
  ['key', /(-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*-----)?)/dg],
];
const NAMED_VALUE = /(?<![\w.-])([\w.-]+)(\\?["']?[ \t]*=[ \t]*|\\?["'][ \t]*:[ \t]*|:[ \t]+|[ \t]+)/g;
const VALUE = /\\?"((?:[^"\\]|\\[^"])*)|'([^']*)|(?:(?:Bearer|Basic|Token) +)?([^\s"'&;`]+)/dy;
/** In an ADO.NET or ODBC connection string, a value runs to the next semicolon unless it is in braces. */
const CONNECTION_STRING =
  /(?:^|[;=]) ?(?:[Ss]erver|SERVER|Data Source|Host|Driver|DRIVER|DSN|Database|User I[Dd]) ?=[^;]{0,300};|;(?:user|databaseName)=/;
const CONNECTION_VALUE = /\\?"((?:[^"\\]|\\[^"])*)|'([^']*)|\{((?:[^}]|\}\}){0,500})\}|([^;"]+)/dy;
const URL_IN_TEXT = /(?:\b(?:https?|wss?):\/\/|^\0)[^\s"']*/g;
const URL_HOST = /^(?:\w+:\/\/[^/?#]*)?/;
const URL_PART = /(?<![\w%+-])[\w%+-]{16,}(?:={1,2}(?![\w%+-]))?/g;
/** Base64 that was not escaped. */
const QUERY_VALUE = /(?<=[?&#][\w.-]{1,100}=)[A-Za-z\d+]*\/[A-Za-z\d+/]*={0,2}(?=[&#]|$)/g;

/** For text with a structure of its own: URLs, connection strings, shell commands, JSON. `key` is what precedes it. */
export function findInText(text: string, key: string): Finding[] {
  if (SHORT_WORD.test(text)) return [];
  const found: Finding[] = [];
  const add = (name: string, [start, end]: [number, number] = [0, 0]): void => {
    if (!isEvidentlyPlain(name, text.slice(start, end))) found.push({ start, end, name });
  };
  const valuePattern = key !== '-c' && CONNECTION_STRING.test(text) ? CONNECTION_VALUE : VALUE;
  for (const match of text.matchAll(NAMED_VALUE)) {
    if (match.index < (found.at(-1)?.end ?? 0)) continue;
    const [head, name = '', separator = ''] = match;
    if (!isKeyLike(name) || (!separator.trim() && !name.startsWith('-'))) continue;
    valuePattern.lastIndex = match.index + head.length;
    const value = valuePattern.exec(text);
    if (value && !value[0].startsWith('--')) add(name, value.indices?.slice(1).find(Boolean));
  }
  for (const [name, pattern] of SHAPES) for (const match of text.matchAll(pattern)) add(name, match.indices?.[1]);

  const addToken = (part: string, start: number): void => {
    const isCommit = /^[0-9a-f]{40}$/.test(part) && (/git/.test(text) || /rev|ref|commit|sha/i.test(key));
    if (!isCommit) add('token', [start, start + part.length]);
  };
  if (/^(?!--?[a-z]+[-=])[\w+-]{32,}$|^[\w+-]{30,}={1,2}$/.test(text) && looksRandom(text)) addToken(text, 0);
  // Hosted servers often take their key as a part of the path, or under a name of their own.
  for (const { 0: url, index } of text.matchAll(URL_IN_TEXT)) {
    const hostLength = URL_HOST.exec(url)?.[0].length ?? 0;
    const rest = url.slice(hostLength);
    for (const part of [...rest.matchAll(URL_PART), ...rest.matchAll(QUERY_VALUE)]) {
      if (looksRandom(part[0])) addToken(part[0], index + hostLength + part.index);
    }
  }
  return found;
}
