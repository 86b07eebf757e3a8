import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { SkillgestureError } from '../../../protocol/errors.ts';
import { readTextFile, replaceTextFile, type TextFile } from '../../configs/text-file.ts';
import { pathKey } from '../../registry/checkout.ts';
import type { Vault } from '../../secrets/vault.ts';
import type { FileLinks, Links } from '../links.ts';

const KEPT_PER_FILE = 10;
const LINKS = '.links';
const PRIVATELY = { mode: 0o600, flush: true };

/** What config files held before they were written, encrypted since it may hold keys, and beside it their links. */
export class ConfigBackups {
  constructor(
    private readonly home: string,
    private readonly vault: Vault,
    private readonly links: Links,
  ) {}

  async save({ target, bytes }: TextFile): Promise<void> {
    const sealed = this.vault.seal(bytes);
    await mkdir(this.folderOf(target), { recursive: true, mode: 0o700 });
    const path = join(this.folderOf(target), String(Date.now()));
    await Promise.all([
      writeFile(path, sealed, PRIVATELY),
      writeFile(path + LINKS, JSON.stringify(this.links.allOf(target)), PRIVATELY),
    ]);
    for (const old of (await this.newestFirst(target)).slice(KEPT_PER_FILE)) {
      for (const name of [old, old + LINKS]) await rm(join(this.folderOf(target), name), { force: true });
    }
  }

  /** What it replaces is saved in turn, so a second undo undoes the first. Returns what else the backup holds. */
  async undo(path: string, steps: number): Promise<{ savedAt: Date; target: string; links: FileLinks }> {
    const file = await readTextFile(path);
    const saved = await this.newestFirst(file.target);
    const wanted = saved[steps - 1];
    if (!wanted) throw new SkillgestureError('VERSION_NOT_FOUND', `There are ${saved.length} backups of ${path}.`);
    const backup = join(this.folderOf(file.target), wanted);
    const bytes = this.vault.openBytes(await readFile(backup, 'utf8'));
    // With no links a sync overwrites nothing, so their loss is no reason to refuse.
    const links: FileLinks = await readFile(backup + LINKS, 'utf8')
      .then(JSON.parse)
      .catch(() => ({}));
    if (file.bytes.length > 0) await this.save(file);
    // A backup may hold keys, so a file that has to be made again is private.
    if (!(await replaceTextFile(file, legacyHookDecode(bytes), !file.stats))) {
      throw new SkillgestureError('VERSION_CONFLICT', `Another program has just written ${path}. Try again.`);
    }
    return { savedAt: new Date(Number(wanted)), target: file.target, links };
  }

  private folderOf(target: string): string {
    return join(this.home, 'config-backups', pathKey(target).slice(0, 24));
  }

  private async newestFirst(target: string): Promise<string[]> {
    const names = await readdir(this.folderOf(target)).catch(() => []);
    return names.filter((name) => /^\d+$/.test(name)).sort((a, b) => Number(b) - Number(a));
  }
}
