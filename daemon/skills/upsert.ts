import { SkillgestureError } from '../../protocol/errors.ts';
import { DEFAULT_GROUP } from '../../protocol/ids.ts';
import type { StoredNode } from '../../protocol/methods/skill-writes.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { parseSkillDocument, type SkillDocument } from '../folders/document.ts';
import { loadedFile } from '../folders/files.ts';
import type { SkillFile } from '../folders/types.ts';
import { roomFor, takePage } from '../paging.ts';
import { checkVersion } from '../registry/versions.ts';
import { GLOBAL } from '../store/records.ts';
import { describeWrite, editSkill } from './draft.ts';
import { hasHeader, replaceBody, setHeaderFields } from './header-fields.ts';
import { findManaged, missing, parseAddress } from './lookup.ts';
import { resourcesOf } from './nodes.ts';
import { blankDraft, markdownIn, type NodePatch, patchNode, withBlankSubskill } from './patch.ts';
import { describeResources, listEntry, treeNode } from './present.ts';
import { switchRef } from './switch.ts';
import type { SkillRecord, Subskill } from './table.ts';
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
  const isFolderSkill = args.global === false || (!caller.scope && !findManaged(view, { groupId, skillId }));
  // Associations are this machine's, so from elsewhere a skill that is not global belongs to the workspace.
  const prefersGlobal = args.global === true || (isFolderSkill && caller.local !== undefined);
  const { record, created } = await editSkill(
    view,
    { groupId, skillId, scope, prefersGlobal },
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
  const seen = asSeen(view, record);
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
    asSeen(view, record),
    view.library.skills.filesOf(record.fields),
    record.fields.subskills.find((other) => other.id === id),
  );
  return { subskill, groupId, skillId, created, ...describeWrite(view, record) };
}

export async function saveSkill(view: SkillView, args: Args<'skills.save'>): Promise<Result<'skills.save'>> {
  const { library } = view;
  const address = parseAddress(view, args.name);
  if (address.subskillId) throw new SkillgestureError('INVALID_INPUT', 'name: use subskill.upsert for a subskill.');
  const { skillId } = address;
  const groupId = address.groupId ?? findManaged(view, address)?.record.group ?? DEFAULT_GROUP;
  const { license, compatibility, version, metadata, description } = args;
  const tools = Array.isArray(args.allowed_tools) ? args.allowed_tools.join(' ') : args.allowed_tools;
  const extras = { license, compatibility, 'allowed-tools': tools, version, metadata };
  const hasExtras = Object.values(extras).some((value) => value !== undefined);
  const document = await documentOf(args.body);
  const resources = args.files?.map(({ path, content_b64, mime_type, executable }) => ({
    ...loadedFile(path, Buffer.from(content_b64, 'base64'), false),
    mimeType: mime_type,
    executable,
  }));
  const scope = args.scope ?? view.caller.scope ?? 'workspace';
  const { record, created } = await editSkill(
    view,
    { groupId, skillId, scope, source: args.source_mode, mustBeNew: args.create },
    {
      action: 'edit',
      apply(base, slot) {
        library.groups.require(groupId);
        checkVersion(`${groupId}/${skillId}`, args.expectedVersion, base?.record.version ?? 0);
        if (!base && !description && !document?.description) {
          throw new SkillgestureError(
            'INVALID_INPUT',
            'description: a new skill needs one, which says when to use it.',
          );
        }
        const draft = base?.draft ?? blankDraft(skillId);
        const before = markdownIn(library, draft);
        let markdown = args.body === undefined ? before : replaceBody(before, args.body);
        const reworded = description === draft.description && hasHeader(before) ? undefined : description;
        if (hasHeader(markdown) && (hasExtras || reworded))
          markdown = setHeaderFields(markdown, { description: reworded, ...extras });
        else if (hasExtras)
          markdown = setHeaderFields(markdown, {
            name: skillId,
            description: description ?? draft.description,
            ...extras,
          });
        const patch = { description, document, resources, removedPaths: args.remove_files };
        const patched = patchNode(library, draft, { ...patch, markdown: markdown === before ? undefined : markdown });
        return { ...patched, global: slot.workspace === GLOBAL && (base?.record.workspace !== GLOBAL || draft.global) };
      },
    },
  );
  const skill = { ...listEntry(view, asSeen(view, record)), revision: record.revision };
  return { skill, created, ...describeWrite(view, record) };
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
    markdown: args.markdown,
    document: await documentOf(args.markdown),
    resources,
    replacesResources: resources && args.resourcesMode === 'replace',
  };
}

/** Markdown from a tool is stored whatever its first lines hold, as they may be no frontmatter at all. */
async function documentOf(markdown: string | undefined): Promise<SkillDocument | undefined> {
  return markdown && hasHeader(markdown) ? parseSkillDocument(markdown).catch(() => undefined) : undefined;
}

export function titleOfNew({ id, name }: { id: string; name?: string }): string {
  if (name) return name;
  throw new SkillgestureError('INVALID_INPUT', `name: "${id}" does not exist yet, so it needs a name.`);
}

/** A folder skill is described even where it does not apply. */
function asSeen(view: SkillView, record: SkillRecord): SeenSkill {
  return view.rank(record) ?? { record, tier: 4, places: view.viewpoint.places };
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
