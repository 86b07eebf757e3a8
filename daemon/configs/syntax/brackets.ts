import { sameJson } from '../../../protocol/objects.ts';
import type { Json } from '../../../protocol/server-entry.ts';
import { isObject, own } from '../json-values.ts';
import type { Span, TextEdits } from './text-edits.ts';

/** A member of `{ }` or an element of `[ ]`, from the start of its key to the end of its value. */
export interface Item<Node> extends Span {
  key?: string;
  node: Node;
}

/** What differs between JSON and TOML's inline tables and arrays. */
export interface BracketSyntax<Node> {
  spanOf(node: Node): Span;
  /** Undefined if the node cannot be edited item by item. */
  itemsOf(node: Node): Item<Node>[] | undefined;
  /** `indent` is that of the line that it starts on, and undefined where it has to stay on one line. */
  render(key: string | undefined, value: Json, indent: string | undefined): string;
  /** Sticky: white space and comments, then a comma. */
  comma: RegExp;
  /** Sticky: white space and comments up to the end of the line. */
  restOfLine: RegExp;
  /** One level of indentation, if an empty pair of brackets may be spread over lines. */
  indentUnit?: string;
}

type Addition = [key: string | undefined, value: Json];

/** Edits bracketed values in place, touching only the items that differ. */
export class BracketEditor<Node> {
  constructor(
    private readonly edits: TextEdits,
    private readonly syntax: BracketSyntax<Node>,
  ) {}

  change(node: Node, before: Json | undefined, after: Json, indent: string | undefined): void {
    if (sameJson(before, after)) return;
    const items = this.syntax.itemsOf(node);
    const changeItem = (item: Item<Node>, old: Json | undefined, next: Json): void =>
      this.change(item.node, old, next, this.edits.indentBefore(item.start));

    if (items && isObject(before) && isObject(after)) {
      // Of two members with one key, the last counts.
      const byKey = new Map(items.map((item) => [item.key, item]));
      for (const [key, value] of Object.entries(after)) {
        const item = byKey.get(key);
        if (item) changeItem(item, own(before, key), value);
      }
      const kept = items.filter((item) => Object.hasOwn(after, item.key ?? ''));
      const additions = Object.entries(after).filter(([key]) => !byKey.has(key));
      this.reshape(node, items, kept, additions, indent);
    } else if (items && Array.isArray(before) && Array.isArray(after)) {
      const keptIndexes = survivors(before, after);
      const kept = items.filter((_item, index) => keptIndexes.has(index));
      for (const [position, index] of [...keptIndexes].entries()) {
        const item = items[index];
        if (item) changeItem(item, before[index], after[position] ?? null);
      }
      const additions = after.slice(kept.length).map((value): Addition => [undefined, value]);
      this.reshape(node, items, kept, additions, indent);
    } else {
      this.edits.replace(this.syntax.spanOf(node), this.syntax.render(undefined, after, indent));
    }
  }

  /** Removes the items that are not `kept`, and appends `additions`. */
  private reshape(node: Node, items: Item<Node>[], kept: Item<Node>[], additions: Addition[], indent?: string): void {
    const { edits, syntax } = this;
    if (kept.length === items.length && additions.length === 0) return;
    const { start, end } = syntax.spanOf(node);
    const inside = { start: start + 1, end: end - 1 };
    const last = items.at(-1);
    if (!last) {
      this.fill(inside, additions, indent);
      return;
    }
    if (kept.length + additions.length === 0 && !this.holdsComments(inside, items)) {
      edits.replace(inside, '');
      return;
    }

    const keptItems = new Set(kept);
    for (const item of items) if (!keptItems.has(item)) this.remove(item, item.start < (kept[0]?.start ?? end));
    const trailingCommaEnd = edits.skip(syntax.comma, last.end);
    const lastKept = kept.at(-1);
    if (lastKept && trailingCommaEnd === undefined) {
      if (lastKept === last && additions.length > 0) edits.insert(last.end, ',');
      if (lastKept !== last && additions.length === 0) this.removeComma(lastKept);
    }
    if (additions.length === 0) return;

    const itemIndent = edits.indentBefore(last.start);
    const afterLast = trailingCommaEnd ?? last.end;
    const lineEnd = itemIndent === undefined ? undefined : edits.skip(syntax.restOfLine, afterLast);
    const lead = itemIndent === undefined ? ' ' : edits.newline + itemIndent;
    const added = additions.map(([key, value]) => lead + syntax.render(key, value, itemIndent)).join(',');
    const text = lastKept || itemIndent !== undefined ? added : added.slice(1);
    edits.insert(lineEnd ?? afterLast, trailingCommaEnd === undefined ? text : `${text},`);
  }

  private fill(inside: Span, additions: Addition[], indent: string | undefined): void {
    const { edits, syntax } = this;
    const content = edits.text.slice(inside.start, inside.end);
    const contentEnd = inside.start + content.trimEnd().length;
    const spansLines = /[\r\n]/.test(content);
    if (!spansLines && (indent === undefined || syntax.indentUnit === undefined)) {
      edits.insert(contentEnd, additions.map(([key, value]) => syntax.render(key, value, undefined)).join(', '));
      return;
    }
    const inner = (indent ?? '') + (syntax.indentUnit ?? '  ');
    const added = additions.map(([key, value]) => edits.newline + inner + syntax.render(key, value, inner)).join(',');
    if (spansLines) edits.insert(contentEnd, added);
    else edits.replace({ start: contentEnd, end: inside.end }, added + edits.newline + indent);
  }

  private holdsComments(inside: Span, items: Item<Node>[]): boolean {
    const starts = [inside.start, ...items.map((item) => item.end)];
    return starts.some((start, index) =>
      /[^\s,]/.test(this.edits.text.slice(start, items[index]?.start ?? inside.end)),
    );
  }

  /** Comments around the item stay. */
  private remove(item: Item<Node>, isLeading: boolean): void {
    const { edits } = this;
    const commaEnd = this.removeComma(item) ?? item.end;
    const hasOwnLines =
      edits.indentBefore(item.start) !== undefined && edits.skip(/[ \t]*,?[ \t]*[\r\n]/y, item.end) !== undefined;
    if (hasOwnLines) {
      const end = edits.skip(/[ \t]*,?[ \t]*/y, item.end) ?? item.end;
      edits.replace({ start: edits.previousLineEnd(item.start), end }, '');
    } else if (isLeading || edits.indentBefore(item.start) !== undefined) {
      edits.replace(item, '');
      edits.replace({ start: commaEnd, end: edits.skip(/[ \t]*/y, commaEnd) ?? commaEnd }, '');
    } else {
      edits.replace({ start: edits.skipBlanksBack(item.start), end: item.end }, '');
    }
  }

  private removeComma(item: Item<Node>): number | undefined {
    const end = this.edits.skip(this.syntax.comma, item.end);
    if (end !== undefined) this.edits.replace({ start: end - 1, end }, '');
    return end;
  }
}

/** The indexes of `before` that go on as the first elements of `after`. A shorter list loses those that first differ. */
function survivors(before: Json[], after: Json[]): Set<number> {
  const surplus = Math.max(0, before.length - after.length);
  const firstChange = before.findIndex((value, index) => !sameJson(value, after[index]));
  return new Set([...before.keys()].filter((index) => index < firstChange || index >= firstChange + surplus));
}
