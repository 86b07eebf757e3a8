import type { WireError } from './errors.ts';
import { formatBytes, LIMITS } from './limits.ts';

export type RequestId = string | number;

export const RPC_CODES = { parseError: -32700, invalidRequest: -32600, failed: -32000 } as const;

export interface ToolResult {
  [key: string]: unknown;
  content: [{ type: 'text'; text: string }];
  isError?: true;
}

export function toolSuccess(fields: object): ToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(Object.assign({ ok: true }, fields)) }] };
}

export function toolFailure(error: WireError): ToolResult {
  return { content: [{ type: 'text', text: JSON.stringify({ ok: false, error }) }], isError: true };
}

/** Every reply begins with its id, so that the shim can match it to its request without parsing it. */
export function replyLine(id: RequestId | null, outcome: { result: unknown } | { error: unknown }): string {
  return `${JSON.stringify(Object.assign({ id, jsonrpc: '2.0' }, outcome))}\n`;
}

const ID = String.raw`"id"\s*:\s*(-?[\d.e+]+|"(?:[^"\\]|\\.)*")`;
const LEADING_ID = /^\{"id":(.*?),"jsonrpc":/s;
/** The daemon takes ids of up to 200 characters, and nearly all are short numbers. */
const [SHORT_ID_BYTES, LONGEST_ID_BYTES] = [40, 1300];

/** The id of a `replyLine`, as JSON text. */
export function replyId(line: Buffer): string | undefined {
  const match = (bytes: number): string | undefined => LEADING_ID.exec(line.toString('utf8', 0, bytes))?.[1];
  return match(SHORT_ID_BYTES) ?? match(LONGEST_ID_BYTES);
}

/** A failed tool call is a result that the model can read; any other failed request is a JSON-RPC error. */
export function failureLine(id: RequestId | null, method: string | undefined, error: WireError): string {
  if (id !== null && method === 'tools/call') {
    return replyLine(id, { result: { ...toolFailure(error), resultType: 'complete' } });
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
