import type { AST } from 'toml-eslint-parser';
import { SkillgestureError } from '../../../protocol/errors.ts';
import { sameJson } from '../../../protocol/objects.ts';
import type { Json, JsonObject } from '../../../protocol/server-entry.ts';
import { isObject, own } from '../json-values.ts';
import { BracketEditor, type BracketSyntax } from './brackets.ts';
import { type Document, lineAt, type Span, TextEdits } from './text-edits.ts';
import { type Branch, keysOf, readTree, type Statement, tablePathOf } from './toml-tree.ts';

const REST_OF_LINE = /[^\r\n]*/y;

const INLINE: BracketSyntax<AST.TOMLContentNode> = {
  spanOf,
  itemsOf(node) {
    if (node.type === 'TOMLArray') return node.elements.map((element) => ({ ...spanOf(element), node: element }));
    if (node.type !== 'TOMLInlineTable' || node.body.some((pair) => pair.key.keys.length > 1)) return undefined;
    return node.body.map((pair) => ({ ...spanOf(pair), key: keysOf(pair)[0], node: pair.value }));
  },
  render: (key, value) => (key === undefined ? renderValue(value) : renderPair([key], value)),
  comma: /(?:\s|#[^\r\n]*[\r\n])*,/y,
  restOfLine: /[ \t]*(?:#[^\r\n]*)?(?=[\r\n])/y,
};

export async function parseToml(text: string): Promise<Document> {
  const { root, value } = await readTree(text);
  return {
    value,
    rewrite(wanted) {
      const edits = new TextEdits(text);
      new TableEditor(edits).change(root, [], value, wanted);
      const result = edits.apply();
      return text === '' && result ? `${result.trimStart()}\n` : result;
    },
    lineOf(path) {
      const found = path.reduce<Branch | undefined>((branch, key) => branch?.children.get(key), root)?.statements[0];
      return found && lineAt(text, found.range[0]);
    },
  };
}

function spanOf({ range: [start, end] }: AST.TOMLNode): Span {
  return { start, end };
}

class TableEditor {
  private readonly inline: BracketEditor<AST.TOMLContentNode>;
  /** Written last, so that a key added to the table above stays above them. */
  private readonly newTables: { offset: number; text: string }[] = [];

  constructor(private readonly edits: TextEdits) {
    this.inline = new BracketEditor(edits, INLINE);
  }

  change(branch: Branch, path: string[], before: JsonObject, after: JsonObject): void {
    for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
      const [child, old, next] = [branch.children.get(key), own(before, key), own(after, key)];
      if (sameJson(old, next)) continue;
      if (child?.assignment && next !== undefined) {
        this.inline.change(child.assignment.value, old, next, undefined);
      } else if (child && isObject(old) && isObject(next)) {
        this.change(child, [...path, key], old, next);
      } else {
        for (const statement of child?.statements ?? []) this.remove(statement);
        if (next !== undefined) this.add(branch, path, key, next);
      }
    }
    if (path.length === 0) for (const { offset, text } of this.newTables) this.edits.insert(offset, text);
  }

  private add(branch: Branch, path: string[], key: string, value: Json): void {
    const { newline } = this.edits;
    // The top level and the table of servers hold tables with headers; inside a server, tables are inline.
    if (path.length < 2 && isObject(value)) {
      const tables = path.length === 0 ? Object.entries(value) : [[key, value] as const];
      for (const [name, table] of tables) this.addTable(branch, [path[0] ?? key, name], table as JsonObject);
      return;
    }
    const neighbour = branch.statements.findLast(
      (statement) => statement.type === 'TOMLKeyValue' && tablePathOf(statement).length <= path.length,
    );
    const anchor = neighbour ?? branch.header;
    if (!anchor) {
      this.addTable(branch, path, { [key]: value });
      return;
    }
    const dotted = neighbour ? path.slice(tablePathOf(neighbour).length) : [];
    const indent = this.edits.indentBefore(anchor.range[0]) ?? '';
    this.edits.insert(this.lineEnd(anchor), newline + indent + renderPair([...dotted, key], value));
  }

  private addTable(branch: Branch, path: string[], table: JsonObject): void {
    const { newline, text } = this.edits;
    const sibling = path.length === 2 ? branch.statements.findLast((each) => each.type === 'TOMLTable') : undefined;
    const isFirstServer = !sibling || keysOf(sibling)[0] !== path[0];
    const offset = isFirstServer
      ? text.length - (/\r?\n$/.exec(text.slice(-2))?.[0].length ?? 0)
      : this.lineEnd(sibling.body.at(-1) ?? sibling);
    const header = `${newline}${newline}[${path.map(renderKey).join('.')}]`;
    const pairs = Object.entries(table).map(([key, value]) => newline + renderPair([key], value));
    const isOpen = this.newTables.at(-1)?.text.startsWith(header);
    this.newTables.push({ offset, text: (isOpen ? '' : header) + pairs.join('') });
  }

  /** Takes the statement's lines, with the comment that ends the last, and the blank line above a header. */
  private remove(statement: Statement): void {
    const { edits } = this;
    let start = edits.previousLineEnd(statement.range[0]);
    if (statement.type === 'TOMLTable' && edits.indentBefore(start) !== undefined) start = edits.previousLineEnd(start);
    edits.replace({ start, end: this.lineEnd(statement) }, '');
  }

  private lineEnd(statement: Statement): number {
    const end = statement.type === 'TOMLTable' ? statement.key.range[1] : statement.range[1];
    return this.edits.skip(REST_OF_LINE, end) ?? end;
  }
}

function renderKey(key: string): string {
  return /^[\w-]+$/.test(key) ? key : renderValue(key);
}

function renderPair(keys: string[], value: Json): string {
  return `${keys.map(renderKey).join('.')} = ${renderValue(value)}`;
}

function renderValue(value: Json): string {
  if (value === null) throw new SkillgestureError('INVALID_INPUT', 'TOML has no null. Remove it from the entry.');
  if (Array.isArray(value)) return `[${value.map(renderValue).join(', ')}]`;
  if (!isObject(value)) return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  const pairs = Object.entries(value).map(([key, item]) => renderPair([key], item));
  return pairs.length > 0 ? `{ ${pairs.join(', ')} }` : '{}';
}
