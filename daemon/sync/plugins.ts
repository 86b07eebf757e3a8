import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import * as z from 'zod';
import type { Problem } from '../../protocol/errors.ts';
import { toId } from '../../protocol/ids.ts';
import { isInside } from '../folders/find.ts';
import { toProblem } from '../folders/problems.ts';

export interface PluginFolder {
  dir: string;
  /** The plugin's name, which is its skills' namespace in Claude Code too. */
  group: string;
  /** Set if the plugin is installed for one project only. */
  project?: string;
}

function readJson<Shape>(file: string, shape: z.ZodType<Shape>, problems: Problem[]): Shape | undefined {
  if (!existsSync(file)) return undefined;
  try {
    const parsed = shape.safeParse(JSON.parse(legacyHookDecode(readFileSync(file))));
    if (!parsed.success) throw new Error('It is not laid out as Claude Code writes it, so it was not used.');
    return parsed.data;
  } catch (error) {
    problems.push(toProblem(error, file));
    return undefined;
  }
}

function skillFoldersOf(plugin: string, problems: Problem[]): string[] {
  const shape = z.object({ skills: z.union([z.string(), z.array(z.string())]).optional() });
  const manifest = readJson(join(plugin, '.claude-plugin/plugin.json'), shape, problems);
  const named = ['skills', manifest?.skills ?? []].flat().map((path) => resolve(plugin, path));
  const present = [...new Set(named)].filter((dir) => isInside(plugin, dir) && existsSync(dir));
  const outermost = present.filter((dir) => !present.some((other) => other !== dir && isInside(other, dir)));
  return outermost.length === 0 && existsSync(join(plugin, 'SKILL.md')) ? [plugin] : outermost;
}

/** The skill folders of installed, enabled plugins. The cache also holds superseded versions, so it is not swept. */
export function findPluginFolders(claudeHome: string, problems: Problem[]): PluginFolder[] {
  const install = z.object({ installPath: z.string(), projectPath: z.string().optional() });
  const installs = z.object({ plugins: z.record(z.string(), z.union([install, z.array(install)])) });
  const settings = z.object({ enabledPlugins: z.record(z.string(), z.unknown()).optional() });
  const installed = readJson(join(claudeHome, 'plugins/installed_plugins.json'), installs, problems);
  if (!installed) return [];
  const enabled = readJson(join(claudeHome, 'settings.json'), settings, [])?.enabledPlugins;
  return Object.entries(installed.plugins)
    .filter(([key]) => enabled?.[key] !== false)
    .flatMap(([key, entries]) =>
      [entries].flat().flatMap(({ installPath, projectPath }) => {
        const group = toId(key.split('@')[0] ?? '') || 'plugins';
        return skillFoldersOf(resolve(installPath), problems).map((dir) => ({ dir, group, project: projectPath }));
      }),
    );
}
