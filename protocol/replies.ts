import type { WireError } from './errors.ts';
import { formatBytes, LIMITS } from './limits.ts';

export type RequestId = string | number;

/** A request with any other id is refused, under the id `null`. */
export function isRequestId(id: unknown): id is RequestId {
  return (typeof id === 'string' && id.length <= 200) || Number.isSafeInteger(id);
}

export const RPC_CODES = { parseError: -32700, invalidRequest: -32600, failed: -32000 } as const;

export interface ToolResult {
  [key: string]: unknown;
  content: [{ type: 'text'; text: string }];
  isError?: true;
}

/** What a tool returned, or why it failed. */
export type ToolAnswer = { ok: boolean; fields: object };

/** What a model reads. `ok` comes first, even before a key that is a number. */
function toolText({ ok, fields }: ToolAnswer): string {
  const json = JSON.stringify(fields);
  return `{"ok":${ok}${json === '{}' ? '' : ','}${json.slice(1)}`;
}

export function toolResult(answer: ToolAnswer): ToolResult {
  const content: ToolResult['content'] = [{ type: 'text', text: toolText(answer) }];
  return answer.ok ? { content } : { content, isError: true };
}

export function toolFailure(error: WireError): ToolAnswer {
  return { ok: false, fields: { error } };
}

/** Every reply begins with its id, so that the shim can match it to its request without parsing it. */
export function replyLine(id: RequestId | null, outcome: { result: unknown } | { error: unknown }): string {
  return `${JSON.stringify(Object.assign({ id, jsonrpc: '2.0' }, outcome))}\n`;
}

const ID = String.raw`"id"\s*:\s*(-?[\d.e+]+|"(?:[^"\\]|\\.)*")`;
const ID_OPENING = '{"id":';
const ID_CLOSING = ',"jsonrpc":';
const [DIGIT_ZERO, COMMA] = [48, 44];

/** The id of a `replyLine`. Nearly all are whole numbers, which are read without making a string. */
export function replyId(line: Buffer): RequestId | null | undefined {
  for (let at = 0; at < ID_OPENING.length; at++) if (line[at] !== ID_OPENING.charCodeAt(at)) return undefined;
  for (let at = ID_OPENING.length, id = 0; line[at] !== undefined; at++) {
    if (line[at] === COMMA) return id;
    const digit = (line[at] as number) - DIGIT_ZERO;
    if (digit < 0 || digit > 9) break;
    id = id * 10 + digit;
  }
  return parseJson(line.toString('utf8', ID_OPENING.length, line.indexOf(ID_CLOSING))) as RequestId | null | undefined;
}

/** A failed tool call is a result that the model can read; any other failed request is a JSON-RPC error. */
export function failureLine(id: RequestId | null, method: string | undefined, error: WireError): string {
  if (id !== null && method === 'tools/call') {
    return replyLine(id, { result: { ...toolResult(toolFailure(error)), resultType: 'complete' } });
  }
  return replyLine(id, { error: { code: RPC_CODES.failed, message: `${error.code}: ${error.message}`, data: error } });
}

/** Clients write a request's id and method before its params or after them, so its two ends are enough. */
export function oversizedLine(head: string, tail: string): string {
  const outsideParams = `${head.split('"params"')[0]} ${/[^{}]*\}\s*$/.exec(tail)?.[0] ?? ''}`;
  const message = `One message may hold ${formatBytes(LIMITS.messageBytes)}. Send less at once, or use \`skillgesture skills push\` for large files.`;
  const method = /"method"\s*:\s*"([^"]*)"/.exec(outsideParams)?.[1];
  const id = parseJson(new RegExp(ID).exec(outsideParams)?.[1] ?? '') as RequestId | undefined;
  return failureLine(id ?? null, method, { code: 'LIMIT_EXCEEDED', message });
}

/** `undefined` for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
