import { type AST, getStaticTOMLValue, ParseError, parseTOML, traverseNodes } from 'toml-eslint-parser';
import type { JsonObject } from '../../../protocol/server-entry.ts';
import { pace } from '../../folders/pace.ts';
import { lineAt, SyntaxProblem } from './text-edits.ts';

/** A text of this many characters is parsed in a few milliseconds. */
const PIECE = 4096;
/** A header of one or two keys, such as a server's. Its sub-tables stay in its piece. */
const OUTER_HEADER = /(?<=\n)\[[\w-]+(\.([\w-]+|"[^"\r\n]*"))?\]/g;

export type Statement = AST.TOMLKeyValue | AST.TOMLTable;

/** One key of the document. TOML may spell a table as a header, as dotted keys or only through its sub-tables. */
export interface Branch {
  children: Map<string, Branch>;
  /** Every header and `key = value` line at or below this key, in the file's order. */
  statements: Statement[];
  assignment?: AST.TOMLKeyValue;
  header?: AST.TOMLTable;
}

interface Tree {
  text: string;
  root: Branch;
  value: JsonObject;
}

/** Parses piece by piece, letting other callers be served between. Only a text that cannot be cut is parsed whole. */
export async function readTree(text: string): Promise<Tree> {
  const tree = newTree(text);
  for (let start = 0, end = 0; start < text.length; start = end) {
    OUTER_HEADER.lastIndex = start + PIECE;
    end = OUTER_HEADER.exec(text)?.index ?? text.length;
    // A cut inside a string or a list leaves a piece that does not parse.
    const piece = parse(text.slice(start, end));
    if (piece instanceof SyntaxProblem || !standsAlone(piece, tree.root)) return readWhole(text);
    add(tree, piece, start);
    await pace();
  }
  return tree;
}

function readWhole(text: string): Tree {
  const whole = parse(text);
  if (whole instanceof SyntaxProblem) throw whole;
  return add(newTree(text), whole, 0);
}

function parse(text: string): AST.TOMLProgram | SyntaxProblem {
  try {
    return parseTOML(text, { tomlVersion: '1.1' });
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    // Some of the parser's messages go on to quote the text.
    return new SyntaxProblem(error.lineNumber, (/^[A-Za-z -]*/.exec(error.message)?.[0] ?? '').trim().toLowerCase());
  }
}

/** Whether the piece only adds tables, so that nothing before it can clash with it or change what it means. */
function standsAlone({ body: [top] }: AST.TOMLProgram, root: Branch): boolean {
  return top.body.every((statement) => {
    const [outer = '', inner] = keysOf(statement);
    const known = root.children.get(outer);
    if (!known) return true;
    return inner !== undefined && !known.assignment && known.header?.kind !== 'array' && !known.children.has(inner);
  });
}

function add(tree: Tree, piece: AST.TOMLProgram, offset: number): Tree {
  const { root, value } = tree;
  traverseNodes(piece, {
    enterNode(node) {
      // The library would take it for the prototype of every object, and write there.
      if (node.type === 'TOMLKey' && getStaticTOMLValue(node).includes('__proto__'))
        throw new SyntaxProblem(lineAt(tree.text, node.range[0] + offset), 'a key cannot be named __proto__');
      node.range = [node.range[0] + offset, node.range[1] + offset];
    },
    leaveNode() {},
  });
  const added: JsonObject = JSON.parse(JSON.stringify(getStaticTOMLValue(piece)));
  for (const [key, part] of Object.entries(added)) {
    if (Object.hasOwn(value, key)) Object.assign(value[key] as JsonObject, part);
    else value[key] = part;
  }
  for (const statement of piece.body[0].body) {
    index(root, statement);
    if (statement.type === 'TOMLTable') for (const pair of statement.body) index(root, pair);
  }
  // The editor has no use for them, and they are most of the tree's memory.
  piece.tokens = [];
  return tree;
}

function newTree(text: string): Tree {
  return { text, root: newBranch(), value: {} };
}

function newBranch(): Branch {
  return { children: new Map(), statements: [] };
}

export function keysOf(statement: Statement): string[] {
  return getStaticTOMLValue(statement.key);
}

export function tablePathOf({ parent }: Statement): string[] {
  return parent.type === 'TOMLTable' ? keysOf(parent) : [];
}

function index(root: Branch, statement: Statement): void {
  let branch = root;
  root.statements.push(statement);
  for (const key of [...tablePathOf(statement), ...keysOf(statement)]) {
    const child = branch.children.get(key) ?? newBranch();
    branch.children.set(key, child);
    child.statements.push(statement);
    branch = child;
  }
  if (statement.type === 'TOMLTable') branch.header = statement;
  else branch.assignment = statement;
}
