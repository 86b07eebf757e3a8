export const DEFAULT_GROUP = 'default';
const RECORD_ID = /^(skill|mcp)_[\da-f]{20}$/;

/** The id that a name stands for. It is empty when the name has no letter or digit. */
export function toId(name: string): string {
  // Lower-casing can leave a string that composes further, so it is normalised on both sides.
  return name
    .normalize('NFKC')
    .toLowerCase()
    .normalize('NFKC')
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, '-')
    .replace(/^-|-$/g, '');
}

/** Whether the text is the id of one record of that kind, rather than a name. */
export function isRecordId(kind: 'skill' | 'mcp', text: string): boolean {
  return RECORD_ID.exec(text)?.[1] === kind;
}
