import { JSONRPCClient, type JSONRPCResponse } from 'json-rpc-2.0';
import type { Connection } from '../protocol/connect.ts';
import { SkillgestureError, type WireError } from '../protocol/errors.ts';
import type { Progress } from '../protocol/method.ts';
import type { MethodName, Params, Result } from '../protocol/methods.ts';
import { send } from '../protocol/socket.ts';
import { announceWarm } from '../protocol/warm-up.ts';

export type Call = <Name extends MethodName>(name: Name, params: Params<Name>) => Promise<Result<Name>>;

const CONNECTION_LOST =
  'The daemon stopped before it answered, so the outcome is unknown. Check, then run the command again.';

/** The control RPC over a connection. A failure arrives as the daemon's own error. */
export function controlClient({ socket, listen }: Connection, onProgress?: (progress: Progress) => void): Call {
  const rpc = new JSONRPCClient((request) => {
    if (!socket.writable) throw new Error(CONNECTION_LOST);
    send(socket, `${JSON.stringify(request)}\n`);
  });
  listen((line) => {
    const message: JSONRPCResponse | { method: 'progress'; params: Progress } = JSON.parse(line.toString());
    announceWarm();
    if ('method' in message) onProgress?.(message.params);
    else rpc.receive(message);
  });
  socket.on('close', () => rpc.rejectAllPendingRequests(CONNECTION_LOST));
  return async (name, params) => {
    try {
      return await rpc.request(name, params);
    } catch (error) {
      const { data, message } = error as { data?: WireError; message: string };
      const code = data?.code ?? (message === CONNECTION_LOST ? 'OUTCOME_UNKNOWN' : 'NOT_FOUND');
      throw new SkillgestureError(code, data?.message ?? message, data?.details);
    }
  };
}
