import { programName } from './programs.ts';

const SHELL = /^(a|ba|da|k|z)?sh$/;
/** One that is a whole value. In `Pa$sword` it is more likely a password that was not quoted. */
const VARIABLE = /(?<=["=:\s]|\s-[a-zA-Z])\$[a-zA-Z_]\w*(?=["\s;]|$)/y;

/** What a shell replaces as it runs a script. */
export interface Expansion {
  start: number;
  end: number;
  /** Where the command is, for `$(command)` and its form in backticks. */
  command?: [start: number, end: number];
}

/** The indexes of the words of a command line that a shell will read: that of `sh -c`, or what `ssh` sends. */
export function scriptsAmong(words: string[]): Set<number> {
  const scripts = new Set<number>();
  let [afterShell, afterSsh] = [false, false];
  for (const [index, word] of words.entries()) {
    if (word.includes(' ')) {
      if (afterSsh || (afterShell && /^-[a-z]*c[a-z]*$/.test(words[index - 1] ?? ''))) scripts.add(index);
    } else if (word.endsWith('sh')) {
      afterShell ||= SHELL.test(programName(word));
      afterSsh ||= programName(word) === 'ssh';
    }
  }
  return scripts;
}

/** The outermost ones, in order. */
export function expansionsIn(script: string): Expansion[] {
  const found: Expansion[] = [];
  /** The signs that will close what is open, innermost last. */
  const open: string[] = [];
  let outermost: { start: number; inside: number; depth: number } | undefined;
  for (let at = 0; at < script.length; at++) {
    const [sign = '', closer] = [script[at], open.at(-1)];
    if (sign === closer) {
      open.pop();
      if (outermost?.depth !== open.length) continue;
      found.push({ start: outermost.start, end: at + 1, command: [outermost.inside, at] });
      outermost = undefined;
    } else if (closer === "'") continue;
    else if (sign === '\\') at++;
    else if (sign === '`' || script.startsWith('$(', at)) {
      const start = sign === '`' ? at : at++;
      outermost ??= { start, inside: at + 1, depth: open.length };
      open.push(sign === '`' ? sign : ')');
    } else if (sign === '$' && !outermost) {
      VARIABLE.lastIndex = at;
      if (VARIABLE.test(script)) found.push({ start: at, end: VARIABLE.lastIndex });
    } else if (closer !== '"' && `"'(`.includes(sign)) open.push(sign === '(' ? ')' : sign);
  }
  return found;
}
