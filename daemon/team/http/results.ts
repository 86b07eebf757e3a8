import * as z from 'zod';
import { ROLES } from '../../../protocol/method.ts';
import type { MethodName, Result } from '../../../protocol/methods.ts';
import { SERVER_SCOPES } from '../../../protocol/server-entry.ts';

/** Fails to compile unless what the schema describes is that operation's result. */
function resultOf<Name extends MethodName>(_: Name) {
  return <Schema extends z.ZodType<Result<Name>>>(schema: Schema): Schema => schema;
}

/** The JSON answers of the REST routes, for the OpenAPI document. Answers are not checked against them. */
export function resultSchemas() {
  const text = z.string();
  const number = z.int();
  const texts = z.array(text);
  const textMap = z.record(text, text);
  const anyObject = z.record(text, z.any());
  const flag = z.literal(true).optional();
  const source_mode = z.enum(['server', 'mirrored', 'filesystem']);
  const failures = z.array(z.object({ name: text, message: text }));

  const entry = z.object({
    id: text,
    ref: text,
    name: text,
    description: text,
    tier: z.enum(['user', 'workspace', 'tenant', 'global']),
    source_mode,
    version: number,
    enabled: z.boolean(),
    shadowed_by: text.optional(),
    disable_model_invocation: flag,
  });
  const resource = z.object({
    path: text,
    mimeType: text,
    encoding: z.enum(['utf8', 'base64']),
    size: number,
    executable: flag,
  });
  const content = z.object({ title: text, body: text, files: z.array(resource), subskills: texts.optional() });
  const detail = entry.extend({ revision: number, ...content.shape });
  const hit = z.object({ ref: text, name: text, description: text, score: z.number() });
  const file = z.object({
    path: text,
    kind: z.enum(['manifest', 'script', 'reference', 'asset', 'other']),
    size_bytes: number,
    content_hash: text,
    mime_type: text,
    executable: z.boolean(),
  });
  const written = z.object({ catalogRevision: number, shadowed_by: text.optional(), note: text.optional() });
  const saved = z.object({
    skill: entry.extend({ revision: number, ...content.partial().shape }),
    created: z.boolean().optional(),
    ...written.partial().shape,
  });
  const ref = z.object({ groupId: text, skillId: text.optional(), subskillId: text.optional() });
  const changedNode = written.extend({ kind: z.enum(['group', 'skill', 'subskill']), ref, version: number });
  const node = z.object({ id: text, name: text, description: text, enabled: z.boolean(), version: number });
  const change = z.object({ revision: number, version: number, action: text, by: text, via: text, at: text });
  const history = z.object({
    history: z.array(change.extend({ changed: texts, deleted: flag })),
    nextCursor: text.optional(),
  });
  const verdict = z.object({
    action: z.enum(['in_sync', 'push', 'pull', 'delete', 'conflict']),
    reason: text,
    server_manifest_hash: text.nullable(),
  });

  const identity = z.object({ id: text, name: text, version: number, approved: z.boolean() });
  const server = identity.extend({
    transport: z.enum(['stdio', 'http', 'sse']),
    tier: z.enum(SERVER_SCOPES),
    source_mode,
    enabled: z.boolean(),
    ...z.object({ command: text, args: texts, env: textMap, cwd: text, url: text, headers: textMap }).partial().shape,
    ...z.object({ extra: anyObject, description: text, metadata: anyObject, shadowed_by: text }).partial().shape,
    error: text.optional(),
  });
  const oneServer = z.object({ server, mcp_server: server });
  const servers = z.array(server);
  const outcome = z.object({ outcome: z.enum(['created', 'updated', 'unchanged']), notes: texts.optional() });

  return {
    Skill: z.object({ skill: detail, nextOffset: number.optional() }),
    SkillList: z.object({
      workspace: text,
      skills: z.array(entry),
      total_count: number,
      next_offset: number.nullable(),
    }),
    ResolvedSkill: z.object({ skill: detail.nullable(), candidates: z.array(z.union([entry, hit])) }),
    SavedSkill: saved,
    SavedFile: saved.extend(file.shape),
    DeletedSkill: resultOf('node.delete')(changedNode.extend({ deleted: z.literal(true) })),
    RestoredSkill: resultOf('node.restore')(changedNode.extend({ restoredFrom: number })),
    SkillHistory: resultOf('node.history')(history.extend({ ref })),
    SkillDiff: resultOf('node.diff')(z.object({ ref, from: number, to: number, diff: text })),
    SkillFiles: resultOf('skills.files')(
      entry.pick({ id: true, name: true, description: true, version: true }).extend({
        revision: number,
        manifest_hash: text,
        bundle_hash: text,
        file_count: number,
        files: z.array(file),
      }),
    ),
    SkillVerdict: verdict.extend({ server_bundle_hash: text.nullable() }),
    SearchResult: resultOf('skills.search')(z.object({ mode: z.enum(['lexical', 'hybrid']), skills: z.array(hit) })),
    SavedGroup: resultOf('group.upsert')(
      written.extend({ group: node.extend({ skills: z.array(node), skillsOmitted: flag }), created: z.boolean() }),
    ),
    Server: resultOf('servers.get')(oneServer.extend({ digest: text.optional(), last_approved: server.optional() })),
    ServerList: resultOf('servers.list')(
      z.object({ servers, mcp_servers: servers, total_count: number, next_offset: number.optional() }),
    ),
    ResolvedServer: z.object({ server: server.nullable(), mcp_server: server.nullable(), candidates: servers }),
    SavedServer: resultOf('servers.save')(oneServer.extend(outcome.shape)),
    RestoredServer: resultOf('servers.restore')(oneServer.extend({ restored_from: number })),
    ServerHistory: resultOf('servers.history')(history.extend({ id: text, name: text })),
    ServerImport: resultOf('servers.import')(
      z.object({
        imported: number,
        updated: number,
        skipped: number,
        errors: z.array(failures.element.extend({ code: text })),
        servers: z.array(identity.extend({ ...outcome.shape, digest: text.optional() })),
      }),
    ),
    ServerExport: resultOf('servers.export')(
      z.object({ mcpServers: z.record(text, anyObject), variables: texts, pending: texts, errors: failures }),
    ),
    ServerVerdict: verdict,
    Identity: z.object({ user: text, role: z.enum(ROLES), workspaces: texts, libraryId: text, version: text }),
  };
}

export type ResultName = keyof ReturnType<typeof resultSchemas>;
