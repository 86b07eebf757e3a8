import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Problem } from '../../protocol/errors.ts';
import type { SkillScope } from '../../protocol/hello.ts';
import { projectSkillFolders, userSkillFolders } from '../ambient/locations.ts';
import type { Caller } from '../caller.ts';
import { isInside } from '../folders/find.ts';
import type { LinkPolicy } from '../folders/types.ts';
import { findCheckout } from '../registry/checkout.ts';
import { canonicalPath } from './disk.ts';
import { findPluginFolders } from './plugins.ts';

export interface LocalFolder {
  dir: string;
  /** The scope in which its skills apply where they do now. */
  scope: SkillScope;
  group?: string;
  linkPolicy?: LinkPolicy;
}

/** The folders that the clients load skills from, for this user and this project; or what is known of `named`. */
export function findLocalFolders(
  { folder, locations }: NonNullable<Caller['local']>,
  named: string | undefined,
  problems: Problem[],
): LocalFolder[] {
  const userFolders = userSkillFolders(locations).filter((dir) => existsSync(dir));
  const isUsers = (dir: string): boolean => userFolders.some((own) => isInside(canonicalPath(own), canonicalPath(dir)));
  if (named !== undefined) return [{ dir: named, scope: isUsers(named) ? 'global' : 'workspace' }];
  const checkout = findCheckout(folder).root;
  const projectFolders = projectSkillFolders(folder, checkout).filter((dir) => existsSync(dir) && !isUsers(dir));
  const plugins = findPluginFolders(locations.CLAUDE_CONFIG_DIR ?? join(locations.HOME, '.claude'), problems);
  return [
    ...userFolders.map((dir): LocalFolder => ({ dir, scope: 'global' })),
    ...projectFolders.map((dir): LocalFolder => ({ dir, scope: 'workspace', linkPolicy: { checkout } })),
    ...plugins
      .filter(({ project }) => project === undefined || isInside(canonicalPath(project), folder))
      .map(({ dir, group, project }): LocalFolder => {
        return { dir, group, scope: project ? 'workspace' : 'global', linkPolicy: { checkout: dir } };
      }),
  ];
}
