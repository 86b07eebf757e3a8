import { asLiteral, EDITOR_WORDS, type Reference, splitReferences } from '../../protocol/references.ts';

/** The variable's name, if `text` is one plain reference after `prefix`. */
export function soleVariable(text: string, prefix = ''): string | undefined {
  if (!text.startsWith(prefix)) return undefined;
  const [part, ...others] = splitReferences(text.slice(prefix.length));
  return typeof part === 'object' && others.length === 0 && part.fallback === undefined ? part.name : undefined;
}

/** How one client writes references. */
export interface VariableSyntax {
  toNeutral(text: string): string;
  /** Undefined when the client has no way to say it. */
  write(reference: Reference): string | undefined;
  /** Whether the client would lose part of this literal text by taking it for a variable. */
  misreads?(literal: string): boolean;
}

export const NO_VARIABLES: VariableSyntax = { toNeutral: asLiteral, write: () => undefined };

export const SHELL_VARIABLES: VariableSyntax = {
  toNeutral: (text) => text,
  write: ({ name, source }) => (name ? source : undefined),
};

/** VS Code's syntax, which Cursor shares. `words` matches the editor's own references beyond the common ones. */
export function editorVariables(words?: RegExp): VariableSyntax {
  return {
    toNeutral: (text) => text.replace(/\$\{env:([A-Za-z_]\w*)\}/g, '${$1}').replaceAll('${userHome}', '${HOME}'),
    write({ name, fallback, source }) {
      if (name) return fallback === undefined ? `\${env:${name}}` : undefined;
      const word = source.slice(2, -1);
      return EDITOR_WORDS.test(word) || /^(env:|\/$)/.test(word) || words?.test(word) ? source : undefined;
    },
  };
}
