import { SkillgestureError } from '../../protocol/errors.ts';
import { parseJson } from '../../protocol/replies.ts';

/**
 * A line of JSON followed by the bytes of its `attachments`, whose place in the JSON their lengths take.
 * As base64 inside JSON, the files of a large skill would hold up both daemons for over a second.
 */
export const PARCEL_TYPE = 'application/vnd.skillgesture.parcel';

export function pack(value: object): { type: string; parts: Buffer[]; length: number } {
  const { attachments } = value as { attachments?: Buffer[] };
  const head = JSON.stringify({ ...value, attachments: attachments?.map(({ length }) => length) });
  const parts = [Buffer.from(`${head}\n`), ...(attachments ?? [])];
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  return { type: attachments ? PARCEL_TYPE : 'application/json', parts, length };
}

export function unpack(parcel: Buffer): Record<string, unknown> {
  let end = parcel.indexOf('\n') + 1;
  const head = parseJson(parcel.toString('utf8', 0, end)) as { attachments?: unknown } | null | undefined;
  const lengths: number[] = Array.isArray(head?.attachments) ? head.attachments : [Number.NaN];
  if (
    !lengths.every((length) => Number.isInteger(length) && length >= 0) ||
    lengths.reduce((a, b) => a + b, end) !== parcel.length
  ) {
    throw new SkillgestureError('INVALID_INPUT', 'The body does not hold the attachments that it declares.');
  }
  const attachments = lengths.map((length) => {
    end += length;
    return parcel.subarray(end - length, end);
  });
  return { ...head, attachments };
}
