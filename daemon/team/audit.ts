import { type ErrorCode, SkillgestureError, toWireError } from '../../protocol/errors.ts';
import { METHODS, type MethodName } from '../../protocol/methods.ts';
import type { Caller } from '../caller.ts';
import type { Library } from '../library.ts';
import type { Call } from '../operations.ts';
import { shorten } from '../paging.ts';

/** The fields that say what a call was about. None of them holds content or a secret. */
const NAMING_FIELDS = ['ref', 'name', 'id', 'groupId', 'skillId', 'server_id', 'scope', 'from', 'with'];

/** These name files of the host, and only its operator can act on them. */
const HOST_FAULTS: Partial<Record<ErrorCode, string>> = {
  INTERNAL_ERROR: 'The server failed. Its log has the cause.',
  DISK_FULL: "The server's disk is full, so nothing was stored.",
  SECRET_UNAVAILABLE: 'The server cannot use its key file. `skillgesture doctor` there has the cause.',
  STORE_CORRUPT: "The server's store is damaged. Its log has the cause.",
};

type Fields = Record<string, unknown>;

/** An approval needs no more than the `read` role, because it binds only the user who gives it. */
export function isWrite(name: MethodName): boolean {
  return METHODS[name].access !== 'read' || name === 'servers.approve';
}

/** `call` for the holder of a token: every write and reveal is logged, refused or not, and no error names the host's disk. */
export function auditedCall(call: Call, { log, home }: Library, tokenId: string): Call {
  return (async (caller: Caller, method: MethodName, params: Fields): Promise<object> => {
    const record = (outcome: string, result?: Fields): void => {
      const event = isWrite(method) ? 'write' : params?.reveal_secrets === true && 'reveal';
      if (!event) return;
      const { user, workspace, via } = caller;
      log.info({ user, token: tokenId, workspace, via, method, outcome, ...subjectOf(params, result) }, event);
    };
    try {
      const result = await call(caller, method, params as never);
      record('ok', result as Fields);
      return method.startsWith('servers.') ? withoutKeyFile(result, home) : result;
    } catch (error) {
      const { code } = toWireError(error);
      const forClient = HOST_FAULTS[code];
      record(code);
      if (!forClient) throw error;
      if (error instanceof SkillgestureError) log.error({ err: error, method }, 'call failed');
      throw new SkillgestureError(code, forClient);
    }
  }) as Call;
}

/** An entry whose secrets cannot be read says so inside an answer that succeeds. */
function withoutKeyFile(result: object, home: string): object {
  const namesHome = (key: string, value: unknown): boolean =>
    (key === 'error' || key === 'message') && typeof value === 'string' && value.includes(home);
  return JSON.parse(
    JSON.stringify(result, (key, value) => (namesHome(key, value) ? HOST_FAULTS.SECRET_UNAVAILABLE : value)),
  );
}

function subjectOf(params: Fields | undefined, result: Fields | undefined): Fields {
  const named = NAMING_FIELDS.flatMap((field) => {
    const value = params?.[field];
    const text = value && typeof value === 'object' ? Object.values(value).join('/') : value;
    return typeof text === 'string' ? [[field, shorten(text, 200)]] : [];
  });
  const { skill, server, servers, records, outcomes, mcpServers } = result ?? {};
  const touched = [skill, server, servers, records, outcomes].flat() as (
    | { ref?: string; name?: string; error?: unknown }
    | undefined
  )[];
  const names = [
    ...touched.flatMap((item) => (!item?.error && (item?.ref ?? item?.name)) || []),
    ...Object.keys(mcpServers ?? {}),
  ];
  return { asked: Object.fromEntries(named), records: names.length > 0 ? names : undefined };
}
