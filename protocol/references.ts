/** What stands between `${` and `}`: a variable, perhaps with a default, or a client's own word such as `input:key`. */
export interface Reference {
  source: string;
  name?: string;
  fallback?: string;
}

const MAX_NESTING = 8;
const DOLLAR = '${$}';
export const EDITOR_WORDS = /^(workspaceFolder|workspaceFolderBasename|pathSeparator)$/;

/** Splits neutral text into literal runs and references. A default may hold references itself. */
export function splitReferences(text: string): (string | Reference)[] {
  const parts: (string | Reference)[] = [];
  let literal = '';
  let position = 0;
  for (let start = text.indexOf('${'); start >= 0; start = text.indexOf('${', position)) {
    const end = closingBrace(text, start);
    if (end < 0) break;
    literal += text.slice(position, start);
    position = end + 1;
    const source = text.slice(start, position);
    if (source === DOLLAR) {
      literal += '$';
      continue;
    }
    const [, name, fallback] = /^\$\{([A-Za-z_]\w*)(?::-(.*))?\}$/s.exec(source) ?? [];
    if (literal) parts.push(literal);
    parts.push(name && !EDITOR_WORDS.test(name) ? { source, name, fallback } : { source });
    literal = '';
  }
  literal += text.slice(position);
  return literal ? [...parts, literal] : parts;
}

function closingBrace(text: string, start: number): number {
  let depth = 0;
  for (let index = start; index < text.length; index++) {
    if (text.startsWith('${', index) && ++depth > MAX_NESTING) break;
    if (text[index] === '}' && --depth === 0) return index;
  }
  return -1;
}

/** Neutral text for characters that only look like a reference. */
export function asLiteral(text: string): string {
  return text.replace(/\$(?=\{[^}]*\})/g, () => DOLLAR);
}
