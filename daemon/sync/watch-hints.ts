import { type FSWatcher, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { isJunkName } from '../folders/exclusions.ts';
import { pace } from '../folders/pace.ts';

/** chokidar keeps a model of the tree, which at 10,000 folders costs 150 MB and stalls the daemon while it is built. */
const MAX_CHOKIDAR_FOLDERS = 1000;
/** The system's watches are shared with the user's other programs. */
const MAX_FOLDERS = 50_000;

/** Where an event may mean that a watched path has changed. */
export interface Places {
  /** Real paths. Their entries are heard of, but not what is in those. */
  folders: Set<string>;
  /** Only entries of these names, if given. */
  names?: Set<string>;
}

/** Listens to the folders that the last look went through. An event only says that it is worth looking again. */
export class WatchHints {
  /** False while events cannot be relied on, as at the system's watch limit. */
  trusted = false;
  private places: Places = { folders: new Set() };
  private tree: { close(): Promise<void> } | undefined;
  private readonly bare = new Map<string, FSWatcher>();

  constructor(private readonly onHint: () => void) {}

  /** Hints once any new folder is listened to, because it may have changed since the look that found it. */
  async follow(places: Places): Promise<void> {
    const [{ folders }, before] = [places, this.places.folders];
    const same = folders.size === before.size && [...folders].every((dir) => before.has(dir));
    const large = folders.size > MAX_CHOKIDAR_FOLDERS;
    if (!same && (!large || this.tree || folders.size > MAX_FOLDERS)) await this.close();
    this.places = places;
    if (folders.size === 0 || folders.size > MAX_FOLDERS) return;
    if (!large) this.tree ??= await this.watchTree();
    else if (!same || this.trusted) await this.watchBare();
  }

  /** The next `follow` starts afresh. */
  async close(): Promise<void> {
    const { tree } = this;
    this.tree = undefined;
    this.trusted = false;
    this.places = { folders: new Set() };
    await this.keepBare(new Set());
    await tree?.close();
  }

  private hear(path: string | null): void {
    const name = basename(path ?? '');
    if (name === '' || (this.places.names?.has(name) ?? !isJunkName(name))) this.onHint();
  }

  private outermost(): string[] {
    const { folders } = this.places;
    return [...folders].filter((dir) => dir === '/' || !folders.has(dirname(dir)));
  }

  private async watchTree(): Promise<WatchHints['tree']> {
    const { folders } = this.places;
    const chokidar = await import('chokidar');
    const ignored = (path: string): boolean => !folders.has(path);
    const tree = chokidar.watch(this.outermost(), { ignoreInitial: true, followSymlinks: false, ignored });
    let failed = false;
    tree.on('raw', (_event, path) => this.hear(path));
    tree.on('ready', () => {
      this.trusted = !failed;
      this.onHint();
    });
    tree.on('error', () => {
      failed = true;
      this.trusted = false;
      this.onHint();
    });
    return tree;
  }

  private async watchBare(): Promise<void> {
    // macOS watches a whole tree at once, and is slow to watch many folders.
    const recursive = process.platform === 'darwin';
    const wanted = recursive ? new Set(this.outermost()) : this.places.folders;
    await this.keepBare(wanted);
    const missing = [...wanted].filter((dir) => !this.bare.has(dir));
    try {
      for (const dir of missing) {
        const watcher = watch(dir, { persistent: false, recursive }, (event, path) => {
          // The folder itself was moved or removed, so whatever takes its place needs a watcher of its own.
          if (event === 'rename' && path === basename(dir)) this.dropBare(dir);
          this.hear(path);
        });
        this.bare.set(dir, watcher);
        watcher.on('error', () => this.dropBare(dir));
        await pace();
      }
      this.trusted = true;
      if (missing.length > 0) this.onHint();
    } catch {
      this.trusted = false;
      await this.keepBare(new Set());
    }
  }

  private async keepBare(wanted: Set<string>): Promise<void> {
    for (const dir of this.bare.keys()) {
      if (!wanted.has(dir)) this.dropBare(dir);
      await pace();
    }
  }

  private dropBare(dir: string): void {
    this.bare.get(dir)?.close();
    this.bare.delete(dir);
  }
}
