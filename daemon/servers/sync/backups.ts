import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { SkillgestureError } from '../../../protocol/errors.ts';
import { readTextFile, replaceTextFile, type TextFile } from '../../configs/text-file.ts';
import { pathKey } from '../../registry/checkout.ts';
import type { Vault } from '../../secrets/vault.ts';

const KEPT_PER_FILE = 10;

/** What config files held before they were written, kept in the home and encrypted, since it may hold keys. */
export class ConfigBackups {
  constructor(
    private readonly home: string,
    private readonly vault: Vault,
  ) {}

  async save({ target, bytes }: TextFile): Promise<void> {
    const sealed = this.vault.seal(bytes);
    await mkdir(this.folderOf(target), { recursive: true, mode: 0o700 });
    await writeFile(join(this.folderOf(target), String(Date.now())), sealed, { mode: 0o600, flush: true });
    for (const old of (await this.newestFirst(target)).slice(KEPT_PER_FILE)) {
      await rm(join(this.folderOf(target), old), { force: true });
    }
  }

  /** What it replaces is saved in turn, so a second undo undoes the first. Returns when the backup was made. */
  async undo(path: string, steps: number): Promise<Date> {
    const file = await readTextFile(path);
    const saved = await this.newestFirst(file.target);
    const wanted = saved[steps - 1];
    if (!wanted) throw new SkillgestureError('VERSION_NOT_FOUND', `There are ${saved.length} backups of ${path}.`);
    const bytes = this.vault.openBytes(await readFile(join(this.folderOf(file.target), wanted), 'utf8'));
    if (file.bytes.length > 0) await this.save(file);
    // A backup may hold keys, so a file that has to be made again is private.
    if (await replaceTextFile(file, legacyHookDecode(bytes), !file.stats)) return new Date(Number(wanted));
    throw new SkillgestureError('VERSION_CONFLICT', `Another program has just written ${path}. Try again.`);
  }

  private folderOf(target: string): string {
    return join(this.home, 'config-backups', pathKey(target).slice(0, 24));
  }

  private async newestFirst(target: string): Promise<string[]> {
    const names = await readdir(this.folderOf(target)).catch(() => []);
    return names.filter((name) => /^\d+$/.test(name)).sort((a, b) => Number(b) - Number(a));
  }
}
