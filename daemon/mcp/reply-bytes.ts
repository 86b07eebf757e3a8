import type { RequestId, ToolAnswer } from '../../protocol/replies.ts';
import { QuotedJson } from './quoted-json.ts';

/** Holds any result of the default size. */
const REUSED_BYTES = 384 * 1024;

let idle: QuotedJson | undefined;

/** The bytes of `replyLine` for `toolResult(answer)` and the `additions`, good until the next call. */
export function toolReplyBytes(id: RequestId, { ok, fields }: ToolAnswer, additions: string): Buffer {
  const output = idle ?? new QuotedJson(REUSED_BYTES);
  // One that has grown, or was left half written by a failure, is not used again.
  idle = undefined;
  output.raw(`{"id":${JSON.stringify(id)},"jsonrpc":"2.0","result":{"content":[{"type":"text","text":"{\\"ok\\":${ok}`);
  output.members(fields, ',');
  output.raw(`"}]${ok ? '' : ',"isError":true'}${additions}}}\n`);
  if (output.size === REUSED_BYTES) idle = output;
  return output.take();
}
