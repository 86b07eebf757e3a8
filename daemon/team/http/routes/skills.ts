import * as z from 'zod';
import { SkillgestureError } from '../../../../protocol/errors.ts';
import type { SkillDetail } from '../../../../protocol/methods/skill-reads.ts';
import { METHODS, type Result } from '../../../../protocol/methods.ts';
import { count, skillScope } from '../../../../protocol/values.ts';
import { parseParams } from '../../../operations.ts';
import { refOf } from '../../../registry/precedence.ts';
import { onceByKey } from '../idempotency.ts';
import { withUserAsScope } from '../input.ts';
import { etagOf, json, noContent } from '../replies.ts';
import { over, plainly, type Route, type RouteRequest } from '../route.ts';
import { nameOrQuery } from './shared.ts';
import { patchSkill, target, withEnabled, written } from './skill-edits.ts';

const resolveInput = nameOrQuery.safeExtend({ scope_hint: skillScope.optional() });
const switchInput = z.object({ enabled: z.boolean(), scope: skillScope, expectedVersion: count }).partial();
/** Clients of MemoryLayer send the hashes of what they write. Here they follow from the files. */
const NO_CONTENT = [...Object.keys(switchInput.shape), 'manifest_hash', 'bundle_hash'];

async function detailOf({ call }: RouteRequest, name: string): Promise<SkillDetail> {
  return (await call('skills.get', { name, include_disabled: true })).skill;
}

/** A name that means nothing, or nothing in the scope of `scope_hint`, resolves to `null`. */
async function resolveSkill(request: RouteRequest): Promise<Response> {
  const { call, input } = request;
  const { name = '', query, scope_hint } = parseParams(resolveInput, input);
  if (query !== undefined) {
    const { skills: candidates } = await call('skills.search', { query });
    return json({ skill: candidates[0] ? withEnabled(await detailOf(request, candidates[0].ref)) : null, candidates });
  }
  const candidates = (await call('skills.list', { name, include_shadowed: true })).skills.map(withEnabled);
  const eligible = candidates.filter(({ tier }) => tier === (scope_hint ?? tier));
  if (eligible.length === 0) return json({ skill: null, candidates });
  const head = scope_hint && (await call('registry.find', { name, scope: scope_hint })).head;
  const hinted = head && eligible.find(({ ref }) => ref === refOf(head));
  if (head && !hinted) return json({ skill: null, candidates });
  const { skill } = await call('skills.get', { name: hinted?.id ?? name });
  return json({ skill: withEnabled(skill), candidates }, 200, { etag: etagOf(skill.id, skill.revision) });
}

async function listSkills({ call, countSkills, input }: RouteRequest): Promise<Response> {
  // Clients of MemoryLayer send `include_addenda`. There are none to include.
  const { include_addenda: _, ...given } = input;
  const { limit, offset, ...filter } = parseParams(METHODS['skills.list'].params(), given);
  const page = await call('skills.list', { ...filter, limit, offset });
  const total_count = await countSkills(filter);
  return json({ ...page, skills: page.skills.map(withEnabled), total_count });
}

async function updateSkill(request: RouteRequest): Promise<Response> {
  const { enabled, scope, expectedVersion: given } = parseParams(switchInput, request.input);
  const patch = Object.fromEntries(Object.entries(request.input).filter(([field]) => !NO_CONTENT.includes(field)));
  const hasPatch = Object.keys(patch).length > 0;
  if (!hasPatch && enabled === undefined) throw new SkillgestureError('INVALID_INPUT', 'Give a field to change.');
  const stated = given === undefined ? {} : { expectedVersion: given };
  const saved = hasPatch ? await patchSkill(request, { ...patch, ...stated }) : undefined;
  const { skill, ...condition } = saved ? { skill: saved.skill } : { ...(await target(request)), ...stated };
  // Its state in this workspace says nothing of the others.
  const isSettled = enabled === (skill.enabled ?? true) && scope !== 'global';
  if (enabled === undefined || isSettled) return written(saved ?? { skill });
  const switching = { ref: skill.id, enabled, scope: scope ?? 'workspace', ...condition };
  const { note } = await request.call('node.setEnabled', switching);
  return written({ ...saved, skill: await detailOf(request, skill.id), note: note ?? saved?.note });
}

/** What `{id}` is to the operation, and the version that it must still have. */
async function pinned(request: RouteRequest): Promise<{ ref: string; expectedVersion?: number }> {
  if (request.headers['if-match'] === undefined) return { ref: request.id };
  const { skill, expectedVersion } = await target(request);
  // A subskill has the id of its skill's record, so only the name that was given means the subskill.
  return { ref: skill.ref.split('/').length > 2 ? request.id : skill.id, expectedVersion };
}

async function deleteSkill(request: RouteRequest): Promise<Result<'node.delete'>> {
  return request.call('node.delete', { ...request.input, ...(await pinned(request)) });
}

export const SKILL_ROUTES: Route[] = [
  {
    verb: 'POST',
    path: '/v1/skills',
    summary: 'Create a skill. Takes Idempotency-Key, and If-None-Match: *',
    result: 'SavedSkill',
    ...over('skills.save', 'create', 'expectedVersion', 'remove_files'),
    status: 201,
    async run(request) {
      const params = { ...withUserAsScope(request, ['user']), create: true };
      return written(await onceByKey(request, 'skill', () => request.call('skills.save', params)), 201);
    },
  },
  {
    verb: 'GET',
    path: '/v1/skills',
    summary: 'List skills. Pages are counted after shadowing',
    result: 'SkillList',
    ...over('skills.list'),
    run: listSkills,
  },
  {
    verb: 'POST',
    path: '/v1/skills/resolve',
    summary: 'Find the skill that a name or a query means, and the candidates',
    result: 'ResolvedSkill',
    role: 'read',
    input: () => resolveInput,
    run: resolveSkill,
  },
  {
    verb: 'GET',
    path: '/v1/skills/{id}',
    summary: 'Get a skill by its id, name or URL-encoded ref',
    result: 'Skill',
    ...over('skills.get', 'name', 'skill_id', 'include_disabled'),
    async run({ call, id, input }) {
      const { skill, nextOffset } = await call('skills.get', { include_disabled: true, ...input, skill_id: id });
      return json({ nextOffset, skill: withEnabled(skill) }, 200, { etag: etagOf(skill.id, skill.revision) });
    },
  },
  {
    verb: 'PUT',
    path: '/v1/skills/{id}',
    summary: 'Change the fields that are given, or switch the skill on or off',
    result: 'SavedSkill',
    role: 'write',
    input: () =>
      METHODS['skills.save'].params().omit({ name: true, create: true, sessionId: true }).extend(switchInput.shape),
    conditional: true,
    run: updateSkill,
  },
  {
    verb: 'DELETE',
    path: '/v1/skills/{id}',
    summary: 'Delete a skill. It can be restored',
    ...over('node.delete', 'ref'),
    status: 204,
    conditional: true,
    run: (request) => deleteSkill(request).then(noContent),
  },
  {
    verb: 'POST',
    path: '/v1/skills/{id}/delete',
    summary: 'Delete a skill, and tell what its name now means',
    result: 'DeletedSkill',
    ...over('node.delete', 'ref'),
    conditional: true,
    run: async (request) => json(await deleteSkill(request)),
  },
  {
    verb: 'GET',
    path: '/v1/skills/{id}/revisions',
    summary: "List a skill's revisions, newest first",
    result: 'SkillHistory',
    ...plainly('node.history', 'ref'),
  },
  {
    verb: 'GET',
    path: '/v1/skills/{id}/diff',
    summary: 'Compare two versions',
    result: 'SkillDiff',
    ...plainly('node.diff', 'ref'),
  },
  {
    verb: 'POST',
    path: '/v1/skills/{id}/restore',
    summary: 'Bring back a deleted skill, or an earlier version',
    result: 'RestoredSkill',
    ...over('node.restore', 'ref'),
    conditional: true,
    run: async (request) => json(await request.call('node.restore', { ...request.input, ...(await pinned(request)) })),
  },
  {
    verb: 'GET',
    path: '/v1/search',
    summary: 'Search the skills',
    result: 'SearchResult',
    ...plainly('skills.search'),
  },
  {
    verb: 'PUT',
    path: '/v1/groups/{id}',
    summary: 'Create or change a group',
    result: 'SavedGroup',
    ...plainly('group.upsert', 'id'),
  },
];
