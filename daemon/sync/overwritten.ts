import { mkdirSync, mkdtempSync, readdirSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pace } from '../folders/pace.ts';
import type { DiskSkill } from './disk.ts';
import { flush, withFolders } from './flush.ts';
import { writeFileInto } from './folder-edit.ts';

const KEPT_MS = 30 * 24 * 60 * 60 * 1000;
const COPY_NAME = /^\d{4}-\d\d-\d\dT\d{6}-\w{6}$/;

/** The copies that one command makes of folders that it is about to overwrite. */
export class OverwrittenCopies {
  private readonly parent: string;
  private prefix: string | undefined;

  constructor(private readonly home: string) {
    this.parent = join(home, 'overwritten');
  }

  /** Resolves to the copy's folder, once it is durable. */
  async keep(disk: DiskSkill): Promise<string> {
    if (this.prefix === undefined) {
      mkdirSync(this.parent, { recursive: true, mode: 0o700 });
      await this.dropExpired();
      this.prefix = join(this.parent, new Date().toISOString().slice(0, 19).replaceAll(':', ''));
    }
    const dir = join(mkdtempSync(`${this.prefix}-`), basename(disk.folder.realDir));
    mkdirSync(dir);
    const files = await disk.files();
    for (const file of files) {
      writeFileInto(dir, file);
      await pace();
    }
    const paths = files.map(({ path }) => join(dir, path));
    await flush(withFolders(this.home, paths));
    return dir;
  }

  private async dropExpired(): Promise<void> {
    for (const name of readdirSync(this.parent).filter((entry) => COPY_NAME.test(entry))) {
      const copy = join(this.parent, name);
      const madeAt = statSync(copy, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
      if (Date.now() - madeAt > KEPT_MS) await rm(copy, { recursive: true, force: true });
      await pace();
    }
  }
}
