import { SkillgestureError } from '../../protocol/errors.ts';
import type { Workspace } from '../../protocol/methods/workspaces.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { type Caller, requireLocal } from '../caller.ts';
import type { Library } from '../library.ts';
import { findCheckout, pathKey } from '../registry/checkout.ts';
import { distinctSorted } from '../registry/sessions.ts';
import { GLOBAL } from '../store/records.ts';
import { TeamTable } from '../team/table.ts';

export function listWorkspaces({ places, skills }: Library, caller: Caller): Result<'workspace.list'> {
  const own = places.viewpoint(caller).places[0].workspaces;
  const workspaces = new Map<string, Workspace>();
  const entry = (name: string): Workspace => {
    const workspace = workspaces.get(name) ?? {
      name,
      current: own.includes(name),
      skills: 0,
      linkedFolders: [],
      sharedWith: [],
    };
    workspaces.set(name, workspace);
    return workspace;
  };
  entry(own[0]);
  for (const shelf of skills.shelves())
    if (shelf.workspace !== GLOBAL) entry(shelf.workspace).skills += skills.count(shelf);
  for (const { value } of places.links.getRange()) entry(value.workspace).linkedFolders.push(value.folder);
  for (const { key, value } of places.shares.getRange()) for (const owner of value) entry(owner).sharedWith.push(key);
  return { current: own[0], workspaces: [...workspaces.values()].sort((a, b) => (a.name < b.name ? -1 : 1)) };
}

export async function linkWorkspace(
  library: Library,
  caller: Caller,
  { name }: Args<'workspace.link'>,
): Promise<Result<'workspace.link'>> {
  const { places } = library;
  const folder = findCheckout(requireLocal(caller, 'A link').folder).repository;
  const unnamed = { ...caller, workspace: undefined };
  const before = listWorkspaces(library, unnamed);
  await places.write(() => {
    if (name) places.links.putSync(pathKey(folder), { folder, workspace: name });
    else places.links.removeSync(pathKey(folder));
  });
  const now = places.viewpoint(unnamed).places[0].workspaces;
  const left = before.workspaces.filter((workspace) => workspace.current && !now.includes(workspace.name));
  return {
    folder,
    workspace: now[0],
    previous: before.current,
    leftBehind: left.reduce((sum, { skills }) => sum + skills, 0),
  };
}

/** Those of the names that no skill, link or token has, and that are not of the caller's folder. */
function unknownWorkspaces({ places, skills, store }: Library, caller: Caller, names: string[]): string[] {
  const known = new Set([
    ...places.viewpoint({ ...caller, workspace: undefined }).places[0].workspaces,
    ...Array.from(skills.shelves(), ({ workspace }) => workspace),
    ...places.links.getRange().map(({ value }) => value.workspace),
    ...new TeamTable(store).all('token').flatMap(({ value }) => value.workspaces),
  ]);
  return names.filter((name) => !known.has(name));
}

export async function shareWorkspace(
  library: Library,
  caller: Caller,
  args: Args<'workspace.share'>,
): Promise<Result<'workspace.share'>> {
  const { places } = library;
  const owners = args.from ? [args.from] : places.viewpoint(caller).places[0].workspaces;
  const [workspace = ''] = owners;
  if (!caller.local && workspace !== caller.workspace) {
    const message = `A token shares only the workspace that it works in, which is ${caller.workspace}. If it also has ${workspace}, add --workspace ${workspace}.`;
    throw new SkillgestureError('FORBIDDEN', message);
  }
  if (owners.includes(args.with))
    throw new SkillgestureError('INVALID_INPUT', `${args.with} is this workspace. Name another one to share it with.`);
  const warnings = (args.revoke ? [] : unknownWorkspaces(library, caller, [workspace, args.with])).map(
    (name) =>
      `No skill, link or token has the workspace ${name} so far. If it is mistyped, repeat this with --revoke; \`skillgesture workspace list\` shows the names.`,
  );
  return places.write(() => {
    const before = places.shares.get(args.with) ?? [];
    const others = before.filter((owner) => !owners.includes(owner));
    if (args.revoke && others.length === before.length) {
      warnings.push(`${workspace} was not shared with ${args.with}, so nothing was revoked.`);
    }
    const visible = distinctSorted(args.revoke ? others : [...others, ...owners]);
    if (visible.length > 0) places.shares.putSync(args.with, visible);
    else places.shares.removeSync(args.with);
    return {
      workspace,
      warnings,
      sharedWith: [...places.shares.getRange()].filter(({ value }) => value.includes(workspace)).map(({ key }) => key),
    };
  });
}
