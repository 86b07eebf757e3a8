import * as z from 'zod';
import { SkillgestureError } from '../../../../protocol/errors.ts';
import type { SkillDetail } from '../../../../protocol/methods/skill-reads.ts';
import { METHODS, type Result } from '../../../../protocol/methods.ts';
import { skillScope } from '../../../../protocol/values.ts';
import { parseParams } from '../../../operations.ts';
import { onceByKey } from '../idempotency.ts';
import { etagOf, json, noContent } from '../replies.ts';
import { over, plainly, type Route, type RouteRequest } from '../route.ts';
import { nameOrQuery } from './shared.ts';
import { editSkill, target, written } from './skill-edits.ts';

const resolveInput = nameOrQuery.safeExtend({ scope_hint: skillScope.optional() });
const switchInput = z.object({ enabled: z.boolean().optional(), scope: skillScope.optional() });

async function detailOf({ call }: RouteRequest, name: string): Promise<SkillDetail> {
  return (await call('skills.get', { name, include_disabled: true })).skill;
}

async function resolveSkill(request: RouteRequest): Promise<Response> {
  const { call, input } = request;
  const { name, query, scope_hint } = parseParams(resolveInput, input);
  if (query !== undefined) {
    const { skills: candidates } = await call('skills.search', { query });
    return json({ skill: candidates[0] ? await detailOf(request, candidates[0].ref) : null, candidates });
  }
  const { skills: candidates } = await call('skills.list', { name, include_shadowed: true });
  const hinted = candidates.find(({ tier }) => tier === scope_hint);
  const { skill } = await call('skills.get', { name: hinted?.id ?? name });
  return json({ skill, candidates }, 200, { etag: etagOf(skill.id, skill.revision) });
}

async function updateSkill(request: RouteRequest): Promise<Response> {
  const { enabled: _, scope: __, ...patch } = request.input;
  const { enabled, scope } = parseParams(switchInput, request.input);
  const hasPatch = Object.keys(patch).length > 0;
  if (!hasPatch && enabled === undefined) throw new SkillgestureError('INVALID_INPUT', 'Give a field to change.');
  const saved = hasPatch ? await editSkill(request, patch) : undefined;
  const { skill, expectedVersion } = saved ? { skill: saved.skill, expectedVersion: undefined } : await target(request);
  if (enabled === undefined || enabled === (skill.enabled ?? true)) return written(saved ?? { skill });
  const switching = { ref: skill.id, enabled, scope: scope ?? 'workspace', expectedVersion };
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
    ...over('skills.save', 'create', 'expectedVersion', 'remove_files'),
    status: 201,
    async run(request) {
      const params = { ...request.input, create: true };
      return written(await onceByKey(request, () => request.call('skills.save', params)), 201);
    },
  },
  {
    verb: 'GET',
    path: '/v1/skills',
    summary: 'List skills. Pages are counted after shadowing',
    ...over('skills.list'),
    // Clients of MemoryLayer send `include_addenda`. There are none to include.
    run: ({ call, remembered, input: { include_addenda: _, ...filter } }) =>
      remembered(async () => ({ answer: await call('skills.list', filter) })),
  },
  {
    verb: 'POST',
    path: '/v1/skills/resolve',
    summary: 'Find the skill that a name or a query means, and the candidates',
    role: 'read',
    input: () => resolveInput,
    run: resolveSkill,
  },
  {
    verb: 'GET',
    path: '/v1/skills/{id}',
    summary: 'Get a skill by its id, name or URL-encoded ref',
    ...over('skills.get', 'name', 'skill_id', 'include_disabled'),
    run: ({ call, remembered, id, input }) =>
      remembered(async () => {
        const answer = await call('skills.get', { skill_id: id, include_disabled: true, ...input });
        return { answer, etag: etagOf(answer.skill.id, answer.skill.revision) };
      }),
  },
  {
    verb: 'PUT',
    path: '/v1/skills/{id}',
    summary: 'Change the fields that are given, or switch the skill on or off',
    role: 'write',
    input: () => METHODS['skills.save'].params().omit({ name: true, sessionId: true }).extend(switchInput.shape),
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
    ...over('node.delete', 'ref'),
    conditional: true,
    run: async (request) => json(await deleteSkill(request)),
  },
  {
    verb: 'GET',
    path: '/v1/skills/{id}/revisions',
    summary: "List a skill's revisions, newest first",
    ...plainly('node.history', 'ref'),
  },
  { verb: 'GET', path: '/v1/skills/{id}/diff', summary: 'Compare two versions', ...plainly('node.diff', 'ref') },
  {
    verb: 'POST',
    path: '/v1/skills/{id}/restore',
    summary: 'Bring back a deleted skill, or an earlier version',
    ...over('node.restore', 'ref'),
    conditional: true,
    run: async (request) => json(await request.call('node.restore', { ...request.input, ...(await pinned(request)) })),
  },
  { verb: 'GET', path: '/v1/search', summary: 'Search the skills', ...plainly('skills.search') },
  { verb: 'PUT', path: '/v1/groups/{id}', summary: 'Create or change a group', ...plainly('group.upsert', 'id') },
];
