import { SkillgestureError } from '../../protocol/errors.ts';
import type { Association } from '../../protocol/methods/sessions.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { type Caller, requireLocal } from '../caller.ts';
import type { Library } from '../library.ts';
import { decodeCursor, encodeCursor, roomFor, shorten, takePage } from '../paging.ts';
import { canonicalFolder, formerFolder, pathKey } from '../registry/checkout.ts';
import { refOf } from '../registry/precedence.ts';
import { distinctSorted } from '../registry/sessions.ts';
import { GLOBAL } from '../store/records.ts';
import { parseAddress, requireManaged } from './lookup.ts';
import type { SkillView } from './view.ts';

export function setAssociation(view: SkillView, args: Args<'association.set'>): Promise<Result<'association.set'>> {
  const { library, caller } = view;
  const locate = args.skills.length > 0 ? canonicalFolder : existingOrAssociated(library);
  const folder = locate(requireLocal(caller, 'An association').folder, args.folder);
  return library.places.write(() => {
    const currentRevision = library.store.counter('associationsRevision');
    const { expectedRevision = currentRevision } = args;
    if (expectedRevision !== currentRevision) {
      const message = `The associations are at revision ${currentRevision}, not ${expectedRevision}. List them again, and reapply your change.`;
      throw new SkillgestureError('VERSION_CONFLICT', message, { expectedRevision, currentRevision });
    }
    const skills = args.skills.map((skill) => refOf(requireManaged(view, skill).record));
    const stored = store(library, { folder, skills, recursive: args.recursive ? skills : [] });
    const shown = partOf(stored, 0, roomFor(caller));
    const skillsOmitted = stored.skills.length - shown.skills.length || undefined;
    return { ...stored, ...shown, skillsOmitted, note: noteOnIdle(view, stored.skills) };
  });
}

export function changeAssociation(
  view: SkillView,
  args: Args<'association.change'>,
): Promise<Result<'association.change'>> {
  const { library, caller } = view;
  const folder = (args.remove ? formerFolder : canonicalFolder)(
    requireLocal(caller, 'An association').folder,
    args.folder,
  );
  const address = parseAddress(view, args.name);
  return library.places.write(() => {
    const before = library.places.associations.get(pathKey(folder));
    // A skill that has since been deleted can still be taken out, by its ref.
    const record = args.remove && before?.skills.includes(args.name) ? undefined : requireManaged(view, address).record;
    const ref = record ? refOf(record) : args.name;
    const withRef = (refs: string[] | undefined, wanted?: boolean): string[] => [
      ...(refs ?? []).filter((other) => other !== ref),
      ...(wanted && !args.remove ? [ref] : []),
    ];
    const note = args.remove ? undefined : noteOnIdle(view, [ref]);
    return {
      ...store(library, {
        folder,
        skills: withRef(before?.skills, true),
        recursive: withRef(before?.recursive, args.recursive),
      }),
      ref,
      note,
    };
  });
}

export function listAssociations(
  { places, store }: Library,
  caller: Caller,
  args: Args<'association.list'>,
): Result<'association.list'> {
  const associationsRevision = store.counter('associationsRevision');
  const only = args.folder && pathKey(formerFolder(requireLocal(caller, 'An association').folder, args.folder));
  const [start, offset] = decodeCursor(args.cursor, 2);
  const room = roomFor(caller);

  /** A folder with more skills than a page holds goes on in the next. */
  function* parts(): Generator<{ key: string; from: number; part: Association }> {
    for (const { key, value } of places.associations.getRange({ start: only || start })) {
      if (only && key !== only) return;
      for (let from = key === start ? Math.max(0, Number(offset)) : 0; from < value.skills.length; ) {
        const part = partOf(value, from, room);
        yield { key, from, part };
        from += part.skills.length;
      }
    }
  }

  const { page, next } = takePage(parts(), ({ part }) => part, room, 1000);
  return { associations: page, associationsRevision, nextCursor: next && encodeCursor(next.key, String(next.from)) };
}

/** Says which of the refs an association does nothing for. */
function noteOnIdle(view: SkillView, refs: string[]): string | undefined {
  const isFolderSkill = (ref: string): boolean =>
    view
      .records(ref.slice(ref.indexOf('/') + 1))
      .some(
        (record) => refOf(record) === ref && record.workspace === GLOBAL && !record.deleted && !record.fields.global,
      );
  const idle = refs.filter((ref) => !isFolderSkill(ref));
  if (idle.length === 0) return undefined;
  const rule = 'An association takes effect only for a skill stored by skill.upsert with global: false';
  return `${rule}, and so not for ${shorten(idle.join(', '), 300)}.`;
}

/** As much of the association as fits, beginning with the skill at `from`. */
function partOf({ folder, skills, recursive }: Association, from: number, room: number): Association {
  const isRecursive = new Set(recursive);
  const mentions = (ref: string): string | string[] => (isRecursive.has(ref) ? [ref, ref] : ref);
  const { page } = takePage(skills.slice(from), mentions, room - JSON.stringify(folder).length);
  const shown = skills.slice(from, from + page.length);
  return { folder, skills: shown, recursive: recursive && shown.filter((ref) => isRecursive.has(ref)) };
}

/** The association of a folder that is gone can still be removed. */
function existingOrAssociated({ places }: Library): typeof canonicalFolder {
  return (base, folder) => {
    const former = formerFolder(base, folder);
    return places.associations.doesExist(pathKey(former)) ? former : canonicalFolder(base, folder);
  };
}

function store(library: Library, { folder, skills, recursive }: Required<Association>): Result<'association.set'> {
  const association = {
    folder,
    skills: distinctSorted(skills),
    recursive: recursive.length ? distinctSorted(recursive) : undefined,
  };
  if (skills.length > 0) library.places.associations.putSync(pathKey(folder), association);
  else library.places.associations.removeSync(pathKey(folder));
  return { ...association, associationsRevision: library.store.advance('associationsRevision') };
}
