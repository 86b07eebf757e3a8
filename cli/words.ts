/** The first two arguments, which name a command. `--home` and `--json` may come between; any other option ends them. */
export function commandWords(args: string[]): string[] {
  const words: string[] = [];
  for (let at = 0; at < args.length && words.length < 2; at++) {
    const arg = args[at] ?? '';
    if (arg === '--home') at++;
    else if (!arg.startsWith('-')) words.push(arg);
    else if (arg !== '--json' && !arg.startsWith('--home=')) break;
  }
  return words;
}
