import { type Finding, shifted } from './in-text.ts';
import {
  ALWAYS_A_PROGRAM,
  CONVENTIONS,
  type Convention,
  DATABASE,
  LAUNCHER,
  LAUNCHER_VERB,
  programName,
  TAKES_A_NAME,
} from './programs.ts';

/** A word of a shell command, or what ends a command. */
const SHELL_TOKEN = /((?:[^\s"'\\;&|()`<>]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+)|[;&|()`\n]/gs;
const QUOTED = /^(?:"[^"]*"|'[^']*')$/;
const ANOTHER_FLAG = /^(--[a-z]|-[a-zA-Z]$)/;
const PORT_MAPPING = /^(\[[\da-f:]+\]:|\d+(\.\d+){3}::?)?\d{1,5}(-\d+)?:\d{1,5}(-\d+)?(\/(tcp|udp))?$/;
const PORT_OR_VERSION = /^\d{1,5}([.:]\d{1,5})*(\/\w+)?$/;
/** A relative path or a scoped package, which may be code to load. */
const PATH_OR_PACKAGE = /^(\.{1,2}|~|@[a-z][a-z\d-]*)\/[\w./@-]+$/;
/** A flag, a variable, a URL or an amount, as after `docker run -m`. */
const NO_PROGRAM = /^(-|\w+=|\w+:\/\/|[\d.]+[bkmg]$)/i;
const USER_FLAG = /^(-[uU]|--user(name)?(=|$)|login$)/;
/** Names of packages, profiles and projects have neither these signs nor capitals beside digits. */
const LIKE_A_PASSWORD = /^[^\s/\\]*([!#%&*?]|\$(?![{A-Z])|[A-Z][^\s/\\]*\d|\d[^\s/\\]*[A-Z])[^\s/\\]*$/;
const LONGEST_GUESSED_PASSWORD = 64;

/** One program of a command line, such as each of the three in `sudo docker run mysql`. */
interface Stage {
  program: string;
  isLauncher: boolean;
  conventions: Convention[];
  hasLogin?: boolean;
  /** Its conventions are those of the program that the image will run. */
  hasEntrypoint?: true;
}

/** The credentials that only their program's convention marks, by the index of the word that holds each. */
export function findByConvention(words: string[]): Map<number, Finding> {
  const found = new Map<number, Finding>();
  if (!words.some((word) => /^-|\//.test(word))) return found;
  for (const [index, stage] of stagesOf(words).entries()) {
    if (found.has(index)) continue;
    const word = words[index] ?? '';
    const known = stage.conventions.find(({ flag }) => flag.test(word));
    // With a lower-case rest, it is a long flag in Go's style, such as `-port`.
    const flag = known?.flag ?? (stage.isLauncher ? undefined : /^-[pPa](?![a-z][a-z-]*(=|$))/);
    const head = flag?.exec(word)?.[0];
    if (head === undefined) continue;
    const at = head === word ? index + 1 : index;
    const start = at > index ? 0 : head.length + Number(word[head.length] === '=');
    const { text, offset } = unquoted(words[at]?.slice(start) ?? '');
    if ((at > index && ANOTHER_FLAG.test(text)) || (!known?.part && PORT_MAPPING.test(text))) continue;
    if (!known && !isLikelyPassword(head, text, stage)) continue;
    const span = known?.part ? known.part.exec(text)?.indices?.slice(1).find(Boolean) : ([0, text.length] as const);
    if (!span) continue;
    found.set(at, { start: start + offset + span[0], end: start + offset + span[1], name: known?.name ?? 'password' });
  }
  return found;
}

/** The same for a whole command in one string, as `sh -c` and `ssh` take it. */
export function findInShell(text: string): Finding[] {
  if (!text.includes(' ')) return [];
  const commands: { text: string; offset: number }[][] = [[]];
  for (const { 1: word, index } of text.matchAll(SHELL_TOKEN)) {
    if (word === undefined) commands.push([]);
    else commands.at(-1)?.push(unquoted(word, index));
  }
  return commands.flatMap((words) => {
    const found = findByConvention(words.map((word) => word.text));
    return words.flatMap((word, index) => {
      const own = found.get(index);
      const isQuoted = /["']/.test(text[word.offset - 1] ?? '');
      return shifted(own ? [own] : isQuoted ? findInShell(word.text) : [], word.offset);
    });
  });
}

function unquoted(text: string, offset = 0): { text: string; offset: number } {
  return QUOTED.test(text) ? { text: text.slice(1, -1), offset: offset + 1 } : { text, offset };
}

/** The stage that each word belongs to. Where that is in doubt, a word counts as the program's, which hides more. */
function stagesOf(words: string[]): Stage[] {
  let stage: Stage = { program: '', isLauncher: true, conventions: [] };
  return words.map((word, index) => {
    const before = words[index - 1] ?? '';
    if (!TAKES_A_NAME.test(before) && !NO_PROGRAM.test(word)) {
      const name = programName(word);
      const conventions = CONVENTIONS.filter(({ programs }) => programs.test(name));
      const startsAnother = before === '--' || (ALWAYS_A_PROGRAM.test(name) && !before.startsWith('-'));
      // The image is still to come, and until then the flags are docker's.
      if (stage.isLauncher && before === '--entrypoint') stage = { ...stage, conventions, hasEntrypoint: true };
      else if (stage.isLauncher ? !LAUNCHER_VERB.test(word) : startsAnother) {
        if (stage.hasEntrypoint) conventions.push(...stage.conventions);
        stage = { program: word, isLauncher: LAUNCHER.test(name), conventions };
      } else if (conventions.length > 0) {
        // As in `docker exec db mysql`. The word may also be a database's name, so the earlier conventions stay.
        stage = { ...stage, conventions: [...new Set([...stage.conventions, ...conventions])] };
      }
    }
    stage.hasLogin ||= USER_FLAG.test(word);
    return stage;
  });
}

/** For a program whose flags are not known. */
function isLikelyPassword(flag: string, value: string, { program, hasLogin }: Stage): boolean {
  if (PORT_OR_VERSION.test(value) || PATH_OR_PACKAGE.test(value)) return false;
  if (flag === '-a') return /redis|valkey/i.test(program) && !/:\d+$/.test(value);
  if (hasLogin || (DATABASE.test(program) && !/^[.~]{0,2}\//.test(value))) return true;
  return value.length <= LONGEST_GUESSED_PASSWORD && LIKE_A_PASSWORD.test(value);
}
