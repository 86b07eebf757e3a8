import { setTimeout as sleep, setImmediate as yieldToOthers } from 'node:timers/promises';
import { type Problem, SkillgestureError } from '../../protocol/errors.ts';
import { sameJson } from '../../protocol/objects.ts';
import type { ConfigClient, Json, JsonObject, ServerEntry } from '../../protocol/server-entry.ts';
import { pace } from '../folders/pace.ts';
import { clientByContent, clientByPath, isNote, misspeltKey, serversPath } from './detect.ts';
import { DIALECTS } from './dialects/index.ts';
import { isObject, own, valueAt, withValueAt } from './json-values.ts';
import { checkServerName, readEntry } from './read-entry.ts';
import { type Document, SyntaxProblem } from './syntax/text-edits.ts';
import { readTextFile, replaceTextFile, type TextFile } from './text-file.ts';
import { respell, writeEntry } from './write-entry.ts';

const WRITE_ATTEMPTS = 8;
/** A program that saves in place leaves the file empty or cut off for a moment. */
const SAVE_MILLISECONDS = 100;

export interface ConfigLocation {
  path: string;
  /** Told from the file if absent. */
  client?: ConfigClient;
}

export interface ConfigEntries {
  entries: Map<string, ServerEntry>;
  /** The entries that could not be read. They are in the file, so they are never taken for deleted. */
  refused: Map<string, Problem>;
  /** The names that only switch a server of another file on or off. They are neither entries nor deletions. */
  switches: Set<string>;
}

/** One client's config file: its entries in neutral form, and changes to them that leave every other byte alone. */
export class ConfigFile {
  /** Set it for a file that holds secrets, to leave the file readable by its owner alone. */
  isPrivate = false;
  private readonly changes = new Map<string | undefined, Map<string, Json>>();

  private constructor(
    readonly file: TextFile,
    readonly client: ConfigClient,
    private readonly document: Document,
  ) {}

  /** A missing or empty file has no entries. One that does not parse is `INVALID_CONFIG`. */
  static async read({ path, client }: ConfigLocation): Promise<ConfigFile> {
    const known = client ?? clientByPath(path);
    const parseFile = async (file: TextFile): Promise<ConfigFile> => {
      const document = await parse(file, known);
      return new ConfigFile(file, known ?? clientByContent(path, document.value), document);
    };
    const file = await readTextFile(path);
    const isFresh = file.stats !== undefined && Date.now() - file.stats.mtimeMs < SAVE_MILLISECONDS;
    try {
      if (!isFresh || file.text !== '') return await parseFile(file);
    } catch (error) {
      if (!isFresh) throw error;
    }
    await sleep(SAVE_MILLISECONDS);
    return parseFile(await readTextFile(path));
  }

  /** For a config that is printed and not saved. */
  static async blank(client: ConfigClient): Promise<ConfigFile> {
    const file = { path: '', target: '', text: '', bytes: Buffer.alloc(0) };
    return new ConfigFile(file, client, await parse(file, client));
  }

  /** `project` picks Claude Code's local scope: the servers of that folder inside `.claude.json`. */
  servers(project?: string): ConfigEntries {
    const result: ConfigEntries = { entries: new Map(), refused: new Map(), switches: new Set() };
    const path = this.pathOf(project);
    for (const [name, native] of Object.entries(this.nativeServers(project))) {
      if (isNote(name, native)) continue;
      if (DIALECTS[this.client].isSwitch?.(native)) {
        result.switches.add(name);
        continue;
      }
      try {
        checkServerName(name);
        result.entries.set(name, readEntry(native, this.client));
      } catch (error) {
        if (!(error instanceof SkillgestureError)) throw error;
        const message = `The server "${name}" was left out: ${error.message}.`;
        const line = this.document.lineOf([...path, name]);
        result.refused.set(name, { severity: 'error', file: this.file.path, line, code: error.code, message });
      }
    }
    const misspelt = path.length === 1 ? misspeltKey(this.document.value, String(path)) : undefined;
    if (misspelt) {
      const message = `The servers under "${misspelt}" were left out: ${DIALECTS[this.client].title} reads "${path}".`;
      const line = this.document.lineOf([misspelt]);
      result.refused.set(misspelt, { severity: 'error', file: this.file.path, line, code: 'INVALID_CONFIG', message });
    }
    return result;
  }

  names(project?: string): string[] {
    return Object.keys(this.nativeServers(project));
  }

  /** Returns warnings. Throws, having changed nothing, if the client cannot express the entry. */
  set(name: string, entry: ServerEntry, project?: string): string[] {
    const { native, warnings } = writeEntry(entry, this.client);
    const servers = this.changed(project);
    const { names, title, forFile } = DIALECTS[this.client];
    if (!servers.has(name) && names?.test(name) === false) warnings.push(`${title} may not accept this name`);
    servers.set(name, respell(servers.get(name), forFile?.(native, this.file.path) ?? native, this.client));
    return warnings;
  }

  remove(name: string, project?: string): void {
    this.changed(project).delete(name);
  }

  /** The file's text with the changes, or undefined if they change nothing. */
  async render(): Promise<string | undefined> {
    let wanted = this.document.value;
    for (const [project, changed] of this.changes) {
      const servers = Object.fromEntries(changed);
      if (!sameJson(servers, this.nativeServers(project))) wanted = withValueAt(wanted, this.pathOf(project), servers);
    }
    if (wanted === this.document.value) return undefined;
    await yieldToOthers();
    const text = this.document.rewrite(wanted);
    await yieldToOthers();
    // A layout that the editor gets wrong must cost the user an error, not the file.
    const reread = await parse({ ...this.file, text }, this.client).catch(() => undefined);
    if (reread && (await sameInTurns(this.withTable(reread.value), this.withTable(wanted)))) return text;
    const message = `${this.file.path} has a layout that cannot be edited safely, so it was left alone. Edit it by hand.`;
    throw new SkillgestureError('INVALID_CONFIG', message);
  }

  /** In TOML, the table of servers goes with its last server. */
  private withTable(root: JsonObject): JsonObject {
    return { [DIALECTS[this.client].key]: {}, ...root };
  }

  private pathOf(project: string | undefined): string[] {
    if (project !== undefined) return ['projects', project, 'mcpServers'];
    return serversPath(this.file.path, this.document.value, this.client);
  }

  private nativeServers(project: string | undefined): JsonObject {
    const path = this.pathOf(project);
    const servers = valueAt(this.document.value, path) ?? {};
    if (isObject(servers)) return servers;
    const line = this.document.lineOf(path);
    const message = `${this.file.path}, line ${line}: "${path.at(-1)}" must map each server's name to its entry.`;
    throw new SkillgestureError('INVALID_CONFIG', message, { file: this.file.path, line });
  }

  private changed(project: string | undefined): Map<string, Json> {
    const servers = this.changes.get(project) ?? new Map(Object.entries(this.nativeServers(project)));
    this.changes.set(project, servers);
    return servers;
  }
}

async function parse({ path, text }: TextFile, client: ConfigClient | undefined): Promise<Document> {
  const isToml = client !== undefined && DIALECTS[client].syntax === 'toml';
  try {
    if (isToml) return await (await import('./syntax/toml.ts')).parseToml(text);
    return await (await import('./syntax/jsonc.ts')).parseJsonc(text);
  } catch (error) {
    const problem = error instanceof RangeError ? new SyntaxProblem(1, 'nested too deeply') : error;
    if (!(problem instanceof SyntaxProblem)) throw error;
    const { line, message } = problem;
    throw new SkillgestureError(
      'INVALID_CONFIG',
      `${path} is not valid ${isToml ? 'TOML' : 'JSON'} at line ${line}: ${message}. Correct it and try again.`,
      { file: path, line },
    );
  }
}

/** `sameJson` for whole files, which lets other callers be served between two projects or servers. */
async function sameInTurns(a: Json | undefined, b: Json | undefined, levels = 2): Promise<boolean> {
  await pace();
  if (levels === 0 || !isObject(a) || !isObject(b)) return sameJson(a, b);
  for (const [key, value] of Object.entries(a)) if (!(await sameInTurns(value, own(b, key), levels - 1))) return false;
  return Object.keys(a).length === Object.keys(b).length;
}

export interface EditOptions {
  dryRun?: boolean;
  /** Called with what is about to be replaced. */
  backUp?(file: TextFile): Promise<void>;
}

/**
 * Reads the file, lets `change` call `set` and `remove`, and writes it. If another program wrote meanwhile, it starts
 * again from that version, so `change` may run more than once.
 */
export async function editConfig<T>(
  location: ConfigLocation,
  change: (config: ConfigFile) => T | Promise<T>,
  { dryRun, backUp }: EditOptions = {},
): Promise<{ result: T; changed: boolean }> {
  for (let attempt = 1; attempt <= WRITE_ATTEMPTS; attempt++) {
    const config = await ConfigFile.read(location);
    await yieldToOthers();
    const result = await change(config);
    const text = await config.render();
    if (text === undefined || dryRun) return { result, changed: text !== undefined };
    if (config.file.bytes.length > 0) await backUp?.(config.file);
    if (await replaceTextFile(config.file, text, config.isPrivate)) return { result, changed: true };
    await sleep(Math.random() * 10 * attempt);
  }
  const message = `Another program keeps rewriting ${location.path}, so it was left alone. Try again when that is done.`;
  throw new SkillgestureError('VERSION_CONFLICT', message);
}
