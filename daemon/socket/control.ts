import type { Socket } from 'node:net';
import { createJSONRPCErrorResponse, type JSONRPCRequest, JSONRPCServer } from 'json-rpc-2.0';
import { toWireError } from '../../protocol/errors.ts';
import { METHODS, type MethodName } from '../../protocol/methods.ts';
import { RPC_CODES } from '../../protocol/replies.ts';
import type { Caller } from '../caller.ts';
import type { CallSoon } from '../operations.ts';
import { Wire } from './wire.ts';

const PROGRESS_INTERVAL_MS = 80;

/** The CLI's channel: every method by its name, with the product's error as the `data` of a JSON-RPC error. */
export function serveControl(socket: Socket, caller: Caller, call: CallSoon): void {
  const wire = new Wire(socket);
  const server = new JSONRPCServer({ errorListener() {} });
  for (const name of Object.keys(METHODS) as MethodName[])
    server.addMethod(name, async (params) => call(caller, name, params));
  server.mapErrorToJSONRPCErrorResponse = (id, error) => {
    const wireError = toWireError(error);
    return createJSONRPCErrorResponse(id, RPC_CODES.failed, wireError.message, wireError);
  };
  let reportedAt = 0;
  caller.progress = (progress) => {
    if (Date.now() - reportedAt < PROGRESS_INTERVAL_MS) return;
    reportedAt = Date.now();
    wire.notify({ method: 'progress', params: progress });
  };
  wire.listen(async (message) => {
    const response = await server.receive(message as JSONRPCRequest);
    if (response) wire.reply(response.id, response.error ? { error: response.error } : { result: response.result });
  });
}
