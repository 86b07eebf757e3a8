import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import type { Json } from '../../../protocol/server-entry.ts';
import { isObject } from '../json-values.ts';
import { BracketEditor, type BracketSyntax, type Item } from './brackets.ts';
import { parseStrict } from './strict-json.ts';
import { type Document, lineAt, type Span, SyntaxProblem, TextEdits } from './text-edits.ts';

const LARGE_TEXT = 128 * 1024;
const LARGE_NUMBER = /\d{16}(?<![\d."]\d{16})|\d[eE]\+?\d+\s*(?:[,\]}]|$)/;
const BLOCK_COMMENT = String.raw`\/\*(?:[^*]|\*(?!\/))*\*\/`;
const COMMA = new RegExp(String.raw`(?:\s|\/\/[^\r\n]*[\r\n]|${BLOCK_COMMENT})*,`, 'y');
const REST_OF_LINE = new RegExp(String.raw`(?:[ \t]|${BLOCK_COMMENT})*(?:\/\/[^\r\n]*)?(?=[\r\n])`, 'y');

/** JSON with comments and trailing commas. A text of nothing but comments and white space is an empty object. */
export async function parseJsonc(text: string): Promise<Document> {
  const strict = text.length > LARGE_TEXT ? await parseStrict(text, parsePiece) : undefined;
  if (strict) return documentOf(text, strict.node, strict.value);
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) {
    const words = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
    throw new SyntaxProblem(lineAt(text, error.offset), words.toLowerCase());
  }
  if (!root) {
    const { newline } = new TextEdits(text);
    return parseJsonc(`${text}${/[^\r\n]$/.test(text) ? newline : ''}{}${newline}`);
  }
  return documentOf(text, root, readValue(root, text));
}

function parsePiece(piece: string): Json {
  const value: Json = JSON.parse(piece);
  const exact = LARGE_NUMBER.test(piece) ? parseTree(piece) : undefined;
  return exact ? readValue(exact, piece) : value;
}

function documentOf(text: string, root: Node, value: Json): Document {
  if (!isObject(value)) throw new SyntaxProblem(lineAt(text, root.offset), 'the top level is not an object');
  return {
    value,
    rewrite(wanted) {
      const edits = new TextEdits(text);
      new BracketEditor(edits, syntaxOf(edits, root)).change(root, value, wanted, '');
      return edits.apply();
    },
    lineOf(path) {
      const member = (node: Node | undefined, key: string): Node | undefined =>
        node?.children?.findLast((property) => property.children?.[0]?.value === key)?.children?.[1];
      const node = path.reduce(member, root);
      return node && lineAt(text, node.offset);
    },
  };
}

function readValue(node: Node, text: string): Json {
  const items = itemsOf(node);
  if (!items) {
    // An id written as a long number would lose digits.
    const isRounded = node.type === 'number' && Math.abs(node.value) > Number.MAX_SAFE_INTEGER;
    return isRounded ? text.slice(node.offset, node.offset + node.length) : node.value;
  }
  if (node.type === 'array') return items.map((item) => readValue(item.node, text));
  return Object.fromEntries(items.map((item) => [item.key, readValue(item.node, text)]));
}

function spanOf({ offset, length }: Node): Span {
  return { start: offset, end: offset + length };
}

function itemsOf(node: Node): Item<Node>[] | undefined {
  return node.children?.map((child) => {
    const [key, value = child] = child.type === 'property' ? (child.children ?? []) : [];
    return { start: child.offset, end: value.offset + value.length, key: key?.value, node: value };
  });
}

function syntaxOf(edits: TextEdits, root: Node): BracketSyntax<Node> {
  const first = root.children?.[0];
  const indentUnit = (first && edits.indentBefore(first.offset)) || '  ';
  return {
    spanOf,
    itemsOf,
    comma: COMMA,
    restOfLine: REST_OF_LINE,
    indentUnit,
    render(key, value, indent) {
      const spread = JSON.stringify(value, null, indentUnit);
      const text = spread.replace(/\n([ \t]*)/g, (_break, inner) =>
        indent === undefined ? ' ' : edits.newline + indent + inner,
      );
      return key === undefined ? text : `${JSON.stringify(key)}: ${text}`;
    },
  };
}
