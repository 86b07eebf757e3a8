import type { Logger } from 'pino';
import { Ambient } from './ambient/ambient.ts';
import { Places } from './registry/places.ts';
import { Switches } from './registry/switches.ts';
import { GroupTable } from './skills/groups.ts';
import { SkillTable } from './skills/table.ts';
import { Blobs } from './store/blobs.ts';
import type { Store } from './store/store.ts';

/** The state that operations share. None of it is loaded up front, so starting costs the same at any size. */
export interface Library {
  home: string;
  log: Logger;
  store: Store;
  blobs: Blobs;
  places: Places;
  groups: GroupTable;
  skills: SkillTable;
  /** Keyed by `group/skill` and `group/skill/subskill`. */
  skillSwitches: Switches;
  ambient: Ambient;
}

export function openLibrary(store: Store, log: Logger): Library {
  const blobs = new Blobs(store);
  const ambient = new Ambient(log);
  ambient.on('changed', () => store.generation++);
  return {
    home: store.home,
    log,
    store,
    blobs,
    places: new Places(store),
    groups: new GroupTable(store),
    skills: new SkillTable(store, blobs),
    skillSwitches: new Switches(store, 'skill'),
    ambient,
  };
}
