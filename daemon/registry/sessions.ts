import { randomUUID } from 'node:crypto';
import { SkillgestureError } from '../../protocol/errors.ts';
import type { Session } from '../../protocol/methods/sessions.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { type Caller, requireLocal } from '../caller.ts';
import { decodeCursor, encodeCursor, roomFor, takePage } from '../paging.ts';
import { canonicalFolder, formerFolder } from './checkout.ts';
import type { Places } from './places.ts';
import { checkVersion } from './versions.ts';

/** The tree names a session's folders twice, and must still have room for a skill. */
const FOLDER_CHARS = 10_000;

export async function openSession(
  places: Places,
  caller: Caller,
  args: Args<'session.open'>,
): Promise<Result<'session.open'>> {
  if (args.sessionId) return { session: places.session(args.sessionId), resumed: true };
  const base = requireLocal(caller, 'A session').folder;
  const now = new Date().toISOString();
  const session: Session = {
    schemaVersion: 1,
    sessionId: randomUUID(),
    label: args.label ?? '',
    version: 1,
    folders: distinctSorted((args.folders ?? []).map((folder) => canonicalFolder(base, folder))),
    createdAt: now,
    updatedAt: now,
  };
  checkFolders(session.folders);
  await places.writeSessions(() => places.sessions.putSync(session.sessionId, session));
  return { session, resumed: false };
}

export function configureSession(
  places: Places,
  caller: Caller,
  { sessionId, mode, label, expectedVersion, ...args }: Args<'session.configure'>,
): Promise<Result<'session.configure'>> {
  const base = requireLocal(caller, 'A session').folder;
  const given = args.folders.map((folder) => (mode === 'remove' ? formerFolder : canonicalFolder)(base, folder));
  return places.writeSessions(() => {
    const before = places.session(sessionId);
    checkVersion(`The session ${sessionId}`, expectedVersion, before.version);
    const folders = {
      replace: given,
      add: [...before.folders, ...given],
      remove: before.folders.filter((folder) => !given.includes(folder)),
    }[mode];
    const session: Session = {
      ...before,
      label: label ?? before.label,
      version: before.version + 1,
      folders: distinctSorted(folders),
      updatedAt: new Date().toISOString(),
    };
    if (mode !== 'remove') checkFolders(session.folders);
    places.sessions.putSync(sessionId, session);
    return { session };
  });
}

export function listSessions(places: Places, caller: Caller, { cursor }: Args<'session.list'>): Result<'session.list'> {
  const [start] = decodeCursor(cursor, 1);
  const rows = places.sessions.getRange({ start });
  const { page, next } = takePage(
    rows,
    ({ value: { schemaVersion: _, ...session } }) => session,
    roomFor(caller),
    1000,
  );
  return { sessions: page, nextCursor: next && encodeCursor(next.key) };
}

export function closeSession(places: Places, { sessionId }: Args<'session.close'>): Promise<Result<'session.close'>> {
  return places.writeSessions(() => {
    places.sessions.removeSync(places.session(sessionId).sessionId);
    return { sessionId, closed: true };
  });
}

function checkFolders(folders: string[]): void {
  if (JSON.stringify(folders).length <= FOLDER_CHARS) return;
  const message = `The paths of these ${folders.length} folders are past the limit of ${FOLDER_CHARS} characters for one session. Use several sessions.`;
  throw new SkillgestureError('LIMIT_EXCEEDED', message);
}

export function distinctSorted(values: string[]): string[] {
  return [...new Set(values)].sort();
}
