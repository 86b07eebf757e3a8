import { ConfigFile, type ConfigLocation } from '../../configs/config-file.ts';
import { conceal } from '../../secrets/conceal.ts';
import { type FileLinks, sectionOf } from '../links.ts';
import type { SyncParts } from './run.ts';

/**
 * Puts back a backup of the file, and returns when it was made. The entries that this changes get their links of that
 * time too, or a sync would take the undo for an edit and roll the records back.
 */
export async function undoConfig(parts: SyncParts, location: ConfigLocation, steps: number): Promise<Date> {
  const { savedAt, target, links } = await parts.backups.undo(location.path, steps);
  // A backup need not parse, and then none of its entries is known to be unchanged.
  const unchanged = await linksThatHold(parts, location).catch((): FileLinks => ({}));
  for (const [context, kept] of Object.entries(unchanged)) {
    const byName = new Map([...(links[context] ?? []), ...kept].map((link) => [link.name, link]));
    links[context] = [...byName.values()];
  }
  await parts.links.saveAll(target, links);
  return savedAt;
}

/** The links whose entries the file holds as they remember them. */
async function linksThatHold({ links, table }: SyncParts, location: ConfigLocation): Promise<FileLinks> {
  const config = await ConfigFile.read(location);
  const all = links.allOf(config.file.target);
  for (const [context, own] of Object.entries(all)) {
    const { entries } = config.servers(sectionOf(context));
    all[context] = own.filter(({ name, disk }) => {
      const entry = entries.get(name);
      return entry && table.digestOf(conceal(entry)) === disk;
    });
  }
  return all;
}
