import { SkillgestureError } from '../../protocol/errors.ts';
import type { StoredNode } from '../../protocol/methods/skill-writes.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { loadedFile } from '../folders/files.ts';
import type { SkillFile } from '../folders/types.ts';
import { roomFor, takePage } from '../paging.ts';
import { checkVersion } from '../registry/versions.ts';
import { GLOBAL } from '../store/records.ts';
import { describeWrite, editSkill } from './draft.ts';
import { missing, wherever } from './lookup.ts';
import { resourcesOf } from './nodes.ts';
import { blankDraft, documentOf, type NodePatch, patchNode, sentMarkdown, withBlankSubskill } from './patch.ts';
import { describeResources, treeNode } from './present.ts';
import { switchRef } from './switch.ts';
import type { Subskill } from './table.ts';
import type { SeenSkill, SkillView } from './view.ts';

export async function upsertSkill(view: SkillView, args: Args<'skill.upsert'>): Promise<Result<'skill.upsert'>> {
  const { library, caller } = view;
  const { groupId, id: skillId, scope } = args;
  const ref = `${groupId}/${skillId}`;
  if (args.global && scope && scope !== 'global') {
    const message = `global: true means every project, and scope "${scope}" only this one. Give one of the two.`;
    throw new SkillgestureError('INVALID_INPUT', message);
  }
  const patch = await patchOf(args);
  // Associations are this machine's, so from elsewhere a skill that is not global belongs to the workspace.
  const asFolderSkill = caller.local && (args.global === false ? 'always' : 'ifNew');
  const goesGlobal = args.global ? 'always' : asFolderSkill;
  const { record, created } = await editSkill(
    view,
    { groupId, skillId, scope, goesGlobal },
    {
      action: 'edit',
      apply(base, slot) {
        library.groups.require(groupId);
        checkVersion(ref, args.expectedVersion, base?.record.version ?? 0);
        const draft = patchNode(library, base?.draft ?? blankDraft(titleOfNew(args)), patch);
        if (args.enabled !== undefined) switchRef(view, ref, args.enabled, scope);
        const inherited = base?.record.workspace === GLOBAL ? draft.global : (scope ?? caller.scope) === 'global';
        return { ...draft, global: slot.workspace === GLOBAL && (args.global ?? inherited) };
      },
    },
  );
  const room = roomFor(caller) / 3;
  const seen = wherever(view, record);
  const files = library.skills.filesOf(record.fields);
  // These are all that can fit, even with no resources.
  const listed = takePage(record.fields.subskills, (subskill) => treeNode(view, seen, subskill), room).page.length;
  const subskills = await Promise.all(
    record.fields.subskills.slice(0, listed).map((subskill) => storedNode(view, seen, files, subskill)),
  );
  const skill = {
    ...(await storedNode(view, seen, files)),
    global: record.fields.global,
    subskills: takePage(subskills, (subskill) => subskill, room).page,
  };
  return { skill, groupId, created, ...describeWrite(view, record) };
}

export async function upsertSubskill(
  view: SkillView,
  args: Args<'subskill.upsert'>,
): Promise<Result<'subskill.upsert'>> {
  const { groupId, skillId, id, scope } = args;
  const ref = `${groupId}/${skillId}/${id}`;
  const patch = await patchOf(args);
  let created = false;
  const { record } = await editSkill(
    view,
    { groupId, skillId, scope },
    {
      action: `edit subskill ${id}`,
      keepsVersion: true,
      apply(base, slot) {
        if (!base) throw missing(view, args);
        const existing = base.draft.subskills.find((subskill) => subskill.id === id);
        checkVersion(ref, args.expectedVersion, existing?.version ?? 0);
        created = !existing;
        const { draft, subskill } = existing
          ? { draft: base.draft, subskill: existing }
          : withBlankSubskill(base.draft, id, titleOfNew(args));
        if (args.enabled !== undefined) switchRef(view, ref, args.enabled, scope);
        const global = slot.workspace === GLOBAL && (base.record.workspace !== GLOBAL || draft.global);
        return { ...patchNode(view.library, draft, patch, subskill), global };
      },
    },
  );
  const subskill = await storedNode(
    view,
    wherever(view, record),
    view.library.skills.filesOf(record.fields),
    record.fields.subskills.find((other) => other.id === id),
  );
  return { subskill, groupId, skillId, created, ...describeWrite(view, record) };
}

async function patchOf(args: Args<'skill.upsert'> | Args<'subskill.upsert'>): Promise<NodePatch> {
  const resources = args.resources?.map(({ path, content, encoding, mimeType, executable }) => ({
    ...loadedFile(path, Buffer.from(content, encoding), false),
    encoding,
    mimeType,
    executable,
  }));
  return {
    title: args.name,
    description: args.description,
    markdown: sentMarkdown(args.markdown),
    document: await documentOf(args.markdown),
    resources,
    replacesResources: resources && args.resourcesMode === 'replace',
  };
}

export function titleOfNew({ id, name }: { id: string; name?: string }): string {
  if (name) return name;
  throw new SkillgestureError('INVALID_INPUT', `name: "${id}" does not exist yet, so it needs a name.`);
}

async function storedNode(
  view: SkillView,
  seen: SeenSkill,
  files: SkillFile[],
  subskill?: Subskill,
): Promise<StoredNode> {
  const resources = await describeResources(resourcesOf(seen.record.fields, files, subskill));
  return {
    ...treeNode(view, seen, subskill),
    resources: takePage(resources, (file) => file, roomFor(view.caller) / 3).page,
  };
}
