import { SkillgestureError } from '../../protocol/errors.ts';
import { DEFAULT_GROUP } from '../../protocol/ids.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { loadedFile } from '../folders/files.ts';
import { checkVersion } from '../registry/versions.ts';
import { GLOBAL } from '../store/records.ts';
import { describeWrite, type Edit, editSkill } from './draft.ts';
import { hasHeader, replaceBody, setHeaderFields } from './header-fields.ts';
import { findManaged, parseAddress, wherever } from './lookup.ts';
import { blankDraft, documentOf, markdownIn, patchNode, sentMarkdown } from './patch.ts';
import { listEntry } from './present.ts';
import type { SkillView } from './view.ts';

export async function saveSkill(view: SkillView, args: Args<'skills.save'>): Promise<Result<'skills.save'>> {
  const { library } = view;
  const address = parseAddress(view, args.name);
  if (address.subskillId) throw new SkillgestureError('INVALID_INPUT', 'name: use subskill.upsert for a subskill.');
  const { skillId } = address;
  const groupId = address.groupId ?? findManaged(view, address)?.record.group ?? DEFAULT_GROUP;
  const { description } = args;
  const document = await documentOf(args.body);
  const resources = args.files?.map(({ path, content_b64, mime_type, executable }) => ({
    ...loadedFile(path, Buffer.from(content_b64, 'base64'), false),
    mimeType: mime_type,
    executable,
  }));

  const apply: Edit['apply'] = (base, slot) => {
    library.groups.require(groupId);
    checkVersion(`${groupId}/${skillId}`, args.expectedVersion, base?.record.version ?? 0);
    if (!base && !description && !document?.description) {
      throw new SkillgestureError('INVALID_INPUT', 'description: a new skill needs one, which says when to use it.');
    }
    const draft = base?.draft ?? blankDraft(skillId);
    const before = markdownIn(library, draft);
    const after = rewrite(before, { name: skillId, description: draft.description }, args);
    const markdown = after === before ? undefined : sentMarkdown(after);
    const patched = patchNode(library, draft, {
      description,
      markdown,
      document,
      resources,
      removedPaths: args.remove_files,
    });
    return { ...patched, global: slot.workspace === GLOBAL && (base?.record.workspace !== GLOBAL || draft.global) };
  };

  const scope = args.scope ?? view.caller.scope ?? 'workspace';
  const target = { groupId, skillId, scope, source: args.source_mode, mustBeNew: args.create };
  const { record, created } = await editSkill(view, target, { action: 'edit', apply });
  const skill = { ...listEntry(view, wherever(view, record)), revision: record.revision };
  return { skill, created, ...describeWrite(view, record) };
}

/** The SKILL.md after a save. It gains a frontmatter only for fields that have no other place. */
function rewrite(before: string, current: { name: string; description: string }, args: Args<'skills.save'>): string {
  const { body, description, license, compatibility, allowed_tools: tools, version, metadata } = args;
  const fields = {
    license,
    compatibility,
    'allowed-tools': Array.isArray(tools) ? tools.join(' ') : tools,
    version,
    metadata,
  };
  const hasFields = Object.values(fields).some((value) => value !== undefined);
  const markdown = body === undefined ? before : replaceBody(before, body);
  if (!hasHeader(markdown)) {
    return hasFields
      ? setHeaderFields(markdown, { ...current, description: description ?? current.description, ...fields })
      : markdown;
  }
  const reworded = description === current.description && hasHeader(before) ? undefined : description;
  return hasFields || reworded ? setHeaderFields(markdown, { description: reworded, ...fields }) : markdown;
}
