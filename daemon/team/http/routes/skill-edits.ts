import { SkillgestureError } from '../../../../protocol/errors.ts';
import type { SkillScope } from '../../../../protocol/hello.ts';
import type { SkillDetail, SkillEntry } from '../../../../protocol/methods/skill-reads.ts';
import type { Result } from '../../../../protocol/methods.ts';
import { checkIfMatch, etagOf, json } from '../replies.ts';
import type { Input, RouteRequest } from '../route.ts';

/** The skill that `{id}` means, once `If-Match` has been checked against it. */
export async function target(request: RouteRequest): Promise<{ skill: SkillDetail; expectedVersion?: number }> {
  const ifMatch = request.headers['if-match'];
  const { skill } = await request.call('skills.get', { name: request.id, include_disabled: true, maxChars: 1 });
  checkIfMatch(ifMatch, etagOf(skill.id, skill.revision));
  // The write checks this inside its transaction, so of two requests with one ETag only one succeeds.
  return { skill, expectedVersion: ifMatch && ifMatch !== '*' ? skill.version : undefined };
}

/**
 * An edit stays in the scope of the skill that it edits, so a private one is never published by accident. By its id a
 * pushed record is itself changed, so that its URL gives what was written; by its name, a `server` record overrides it.
 */
export async function patchSkill(request: RouteRequest, patch: Input): Promise<Result<'skills.save'>> {
  const { skill, expectedVersion } = await target(request);
  const scope = (request.input.scope as SkillScope | undefined) ?? skill.tier;
  if (scope === 'tenant') {
    const message = 'Another workspace shares this skill read-only. Give a scope, to make a copy of your own.';
    throw new SkillgestureError('FORBIDDEN', message);
  }
  if (patch.name !== undefined && patch.name !== skill.name && patch.name !== skill.ref) {
    throw new SkillgestureError('INVALID_INPUT', 'name: to rename a skill, create a new one and delete this one.');
  }
  const isInPlace = request.id === skill.id && scope === skill.tier && skill.source_mode === 'mirrored';
  const source_mode = isInPlace ? 'mirrored' : 'server';
  return request.call('skills.save', { expectedVersion, source_mode, ...patch, name: skill.ref, scope });
}

/** Tools leave out `enabled` when it is true, to save context. A program would take that for false. */
export function withEnabled<Skill extends SkillEntry>(skill: Skill): Omit<Skill, 'enabled'> & { enabled: boolean } {
  return { ...skill, enabled: skill.enabled ?? true };
}

/** `Location` is that of the record written, which for an override of a pushed skill is a new one. */
export function written<Body extends { skill: SkillEntry & { revision: number } }>(body: Body, status = 200): Response {
  const { id, revision } = body.skill;
  return json({ ...body, skill: withEnabled(body.skill) }, status, {
    etag: etagOf(id, revision),
    location: `/v1/skills/${id}`,
  });
}
