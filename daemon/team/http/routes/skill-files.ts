import { isUtf8 } from 'node:buffer';
import { basename } from 'node:path/posix';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import * as z from 'zod';
import { SkillgestureError, toWireError } from '../../../../protocol/errors.ts';
import type { FileEntry, SkillFiles } from '../../../../protocol/methods/team.ts';
import { count, skillScope } from '../../../../protocol/values.ts';
import { parseParams } from '../../../operations.ts';
import { hasHeader, setHeaderFields } from '../../../skills/header-fields.ts';
import { MAX_FILE_BODY_BYTES } from '../../body.ts';
import { download, etagOf, json, noContent } from '../replies.ts';
import type { Route, RouteRequest } from '../route.ts';
import { hash, syncVerdict } from './shared.ts';
import { patchSkill, written } from './skill-edits.ts';

const PLAIN_TEXT = 'text/plain; charset=utf-8';
/** A multiple of three, so that the encoded pieces join up. */
const BASE64_STEP = 3 * 256 * 1024;
const BYTES = 'application/octet-stream';

const scope = skillScope.optional();
const readInput = z.strictObject({ revision: count.optional() });
const bundleInput = readInput.extend({ format: z.enum(['ndjson', 'tar.gz']).default('ndjson') });
const manifestInput = z.strictObject({ content: z.string(), scope });
const fileInput = z.strictObject({
  content_b64: z.string(),
  mime_type: z.string().optional(),
  executable: z.boolean().optional(),
  scope,
});
const syncInput = z.strictObject({ manifest_hash: hash, bundle_hash: hash, base_hash: hash });

type FileWithBytes = [FileEntry, Buffer];

function bytesAt({ attachments }: SkillFiles, index: number): Buffer {
  return attachments?.[index] ?? Buffer.alloc(0);
}

function readFile({ call, id, input }: RouteRequest, path: string): Promise<SkillFiles> {
  return call('skills.files', { ...parseParams(readInput, input), name: id, path, content: true });
}

/** Every file of the revision that `first` is a page of, loading a page only when it is needed. */
async function* allFiles({ call }: RouteRequest, first: SkillFiles): AsyncGenerator<FileWithBytes> {
  for (let page = first; ; ) {
    for (const [at, file] of page.files.entries()) yield [file, bytesAt(page, at)];
    if (page.next_offset === undefined) return;
    page = await call('skills.files', {
      name: first.id,
      revision: first.revision,
      offset: page.next_offset,
      content: true,
    });
  }
}

/** The footer lets a reader tell a whole bundle from one that was cut off. */
async function* ndjson(skill: SkillFiles, files: AsyncIterable<FileWithBytes>): AsyncGenerator<Buffer> {
  const { id: skill_id, name: skill_name, version, file_count, bundle_hash } = skill;
  const line = (fields: object): Buffer => Buffer.from(`${JSON.stringify(fields)}\n`);
  yield line({ type: 'header', skill_id, skill_name, version, file_count });
  for await (const [file, bytes] of files) {
    yield Buffer.from(`${JSON.stringify({ type: 'file', ...file }).slice(0, -1)},"content_b64":"`);
    for (let start = 0; start < bytes.length; start += BASE64_STEP) {
      yield Buffer.from(bytes.toString('base64', start, start + BASE64_STEP));
    }
    yield Buffer.from('"}\n');
  }
  yield line({ type: 'footer', file_count, bundle_hash });
}

async function tarball(files: AsyncIterable<FileWithBytes>): Promise<ReadableStream> {
  const { readable, controller } = (await import('modern-tar')).createTarPacker();
  const pack = async (): Promise<void> => {
    for await (const [file, bytes] of files) {
      const header = { name: file.path, size: file.size_bytes, mode: file.executable ? 0o755 : 0o644 };
      const writer = controller.add({ ...header, type: 'file' }).getWriter();
      await writer.write(bytes);
      await writer.close();
    }
    controller.finalize();
  };
  pack().catch((error: unknown) => controller.error(error));
  return readable.pipeThrough(new CompressionStream('gzip'));
}

async function bundle(request: RouteRequest): Promise<Response> {
  const { format, revision } = parseParams(bundleInput, request.input);
  const first = await request.call('skills.files', { name: request.id, revision, content: true });
  const files = allFiles(request, first);
  const [body, type] =
    format === 'ndjson'
      ? [ReadableStream.from(ndjson(first, files)), 'application/x-ndjson']
      : [await tarball(files), 'application/gzip'];
  return download(body, `${first.name}.${format}`, type, etagOf(first.id, first.revision));
}

async function putFile(request: RouteRequest): Promise<Response> {
  const { path, input, bytes } = request;
  const given = bytes ? { ...input, content_b64: bytes.toString('base64') } : input;
  const { scope: _, ...file } = parseParams(fileInput, given);
  if (path === 'SKILL.md')
    throw new SkillgestureError('INVALID_INPUT', 'Send SKILL.md to PUT /v1/skills/{id}/manifest.');
  const saved = await patchSkill(request, { files: [{ path, ...file }] });
  const { files } = await request.call('skills.files', { name: saved.skill.id, revision: saved.skill.revision, path });
  return written({ ...files[0], ...saved });
}

async function compare({ call, id, input }: RouteRequest): Promise<Response> {
  const local = parseParams(syncInput, input);
  const server = await call('skills.files', { name: id, path: 'SKILL.md' }).catch((error: unknown) => {
    if (toWireError(error).code !== 'SKILL_NOT_FOUND') throw error;
  });
  const kind = local.bundle_hash ? 'bundle_hash' : 'manifest_hash';
  return json({
    ...syncVerdict(local[kind], server?.[kind], local.base_hash),
    server_manifest_hash: server?.manifest_hash ?? null,
    server_bundle_hash: server?.bundle_hash ?? null,
  });
}

export const SKILL_FILE_ROUTES: Route[] = [
  {
    verb: 'GET',
    path: '/v1/skills/{id}/manifest',
    summary: 'Get SKILL.md, with frontmatter made for a skill that has none',
    role: 'read',
    input: () => readInput,
    produces: ['text/markdown'],
    async run(request) {
      const found = await readFile(request, 'SKILL.md');
      const { id, revision, name, description } = found;
      const text = legacyHookDecode(bytesAt(found, 0));
      const rendered = hasHeader(text) ? text : setHeaderFields(text, { name, description });
      return download(Buffer.from(rendered), 'SKILL.md', 'text/markdown; charset=utf-8', etagOf(id, revision));
    },
  },
  {
    verb: 'PUT',
    path: '/v1/skills/{id}/manifest',
    summary: 'Replace SKILL.md',
    result: 'SavedSkill',
    role: 'write',
    input: () => manifestInput,
    rawType: 'text/markdown',
    conditional: true,
    async run(request) {
      const { input, bytes } = request;
      const { content } = parseParams(manifestInput, bytes ? { ...input, content: legacyHookDecode(bytes) } : input);
      return written(await patchSkill(request, { body: content }));
    },
  },
  {
    verb: 'GET',
    path: '/v1/skills/{id}/files',
    summary: "List a skill's files",
    result: 'SkillFiles',
    role: 'read',
    input: () => readInput,
    async run({ call, id, input }) {
      const listing = await call('skills.files', { ...parseParams(readInput, input), name: id });
      return json(listing, 200, { etag: etagOf(listing.id, listing.revision) });
    },
  },
  {
    verb: 'GET',
    path: '/v1/skills/{id}/files/{path}',
    summary: "Get a file's bytes",
    role: 'read',
    input: () => readInput,
    produces: ['text/plain', BYTES],
    async run(request) {
      const found = await readFile(request, request.path);
      const { id, revision } = found;
      const bytes = bytesAt(found, 0);
      return download(bytes, basename(request.path), isUtf8(bytes) ? PLAIN_TEXT : BYTES, etagOf(id, revision));
    },
  },
  {
    verb: 'PUT',
    path: '/v1/skills/{id}/files/{path}',
    summary: 'Add or replace a file',
    result: 'SavedFile',
    role: 'write',
    input: () => fileInput,
    rawType: BYTES,
    maxBodyBytes: MAX_FILE_BODY_BYTES,
    conditional: true,
    run: putFile,
  },
  {
    verb: 'DELETE',
    path: '/v1/skills/{id}/files/{path}',
    summary: 'Remove a file',
    role: 'write',
    status: 204,
    conditional: true,
    async run(request) {
      // Removing what is not there is a 404, and no new version.
      await request.call('skills.files', { name: request.id, path: request.path });
      return patchSkill(request, { remove_files: [request.path] }).then(noContent);
    },
  },
  {
    verb: 'GET',
    path: '/v1/skills/{id}/bundle',
    summary: 'Get all the files at once',
    role: 'read',
    input: () => bundleInput,
    produces: ['application/x-ndjson', 'application/gzip'],
    run: bundle,
  },
  {
    verb: 'POST',
    path: '/v1/skills/{id}/sync',
    summary: "Compare the hashes of a client's copy with the server's. Changes nothing",
    result: 'SkillVerdict',
    role: 'read',
    input: () => syncInput,
    run: compare,
  },
];
