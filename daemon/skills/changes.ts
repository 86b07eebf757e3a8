import type { Caller } from '../caller.ts';
import type { Library } from '../library.ts';
import { rank, skillTier } from '../registry/precedence.ts';
import { GLOBAL } from '../store/records.ts';
import type { SkillRecord } from './table.ts';

/** A burst of writes makes one notice. */
const GATHER_MS = 150;

/** Calls `notify` after anything that may change the caller's skills, until the caller's connection ends. */
export function onSkillsChanged(library: Library, caller: Caller, notify: () => void): void {
  const { skills, groups, skillSwitches, places, ambient } = library;
  let timer: NodeJS.Timeout | undefined;
  const schedule = (): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      notify();
    }, GATHER_MS).unref();
  };
  const onSkill = (record: SkillRecord): void => {
    // A global record counts even if it does not apply: it may just have ceased to.
    if (!timer && (record.workspace === GLOBAL || rank(record, places.viewpoint(caller), skillTier))) schedule();
  };
  const onAmbient = (callers: ReadonlySet<Caller>): void => {
    if (callers.has(caller)) schedule();
  };
  if (caller.signal.aborted) return;
  skills.on('committed', onSkill);
  groups.on('committed', schedule);
  skillSwitches.on('committed', schedule);
  places.on('committed', schedule);
  ambient.on('changed', onAmbient);
  caller.signal.addEventListener('abort', () => {
    clearTimeout(timer);
    skills.off('committed', onSkill);
    groups.off('committed', schedule);
    skillSwitches.off('committed', schedule);
    places.off('committed', schedule);
    ambient.off('changed', onAmbient);
  });
}
