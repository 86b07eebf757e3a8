import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { errnoOf, messageOf, SkillgestureError } from '../protocol/errors.ts';
import type { Progress } from '../protocol/method.ts';
import { MODEL_FILES } from '../protocol/model-files.ts';

const DEFAULT_HUB = 'https://huggingface.co';
const NO_SUCH_FILE = new Set([401, 403, 404]);

async function request(name: string, file: string): Promise<Response> {
  const hub = (process.env.HF_ENDPOINT || DEFAULT_HUB).replace(/\/+$/, '');
  const token = process.env.HF_TOKEN?.trim();
  // `fetch` drops the token when it is redirected to another host, and its error would quote one that is malformed.
  const headers: Record<string, string> = token && /^[!-~]+$/.test(token) ? { authorization: `Bearer ${token}` } : {};
  const response = await fetch(`${hub}/${name}/resolve/main/${file}`, { headers });
  if (response.ok) return response;
  await response.body?.cancel();
  if (!NO_SUCH_FILE.has(response.status)) throw new Error(`the server answered ${response.status}`);
  throw new SkillgestureError(
    'NOT_FOUND',
    `${name} is no folder here, and ${new URL(hub).host} has no model of that name with a ${file}. Check the name, and set HF_TOKEN if the model is private.`,
  );
}

/** Other models have files of the same names, and are often gigabytes large. */
async function requireModel2Vec(name: string, config: string): Promise<void> {
  const { model_type: type = 'model2vec' } = JSON.parse(await readFile(config, 'utf8'));
  if (type === 'model2vec') return;
  throw new SkillgestureError(
    'INVALID_INPUT',
    `${name} is a ${type} model, not a Model2Vec one. Serve it with a program such as Ollama, and give that URL.`,
  );
}

/** Returns the model's folder in the home. It appears only once it is complete, and is downloaded only once. */
export async function downloadModel(
  name: string,
  home: string,
  onProgress?: (progress: Progress) => void,
): Promise<string> {
  const folder = join(home, 'models', name);
  if (Object.values(MODEL_FILES).every((file) => existsSync(join(folder, file)))) return folder;
  const drafts = `${folder}@partial`;
  // What an interrupted download left behind.
  await rm(drafts, { recursive: true, force: true });
  await mkdir(drafts, { recursive: true, mode: 0o700 });
  const draft = await mkdtemp(join(drafts, 'download-'));
  try {
    for (const file of Object.values(MODEL_FILES)) {
      const response = await request(name, file);
      const total = Number(response.headers.get('content-length')) || undefined;
      let done = 0;
      async function* counted(): AsyncGenerator<Uint8Array> {
        for await (const chunk of response.body ?? []) {
          done += chunk.length;
          onProgress?.({ label: file, done, total });
          yield chunk;
        }
      }
      await pipeline(counted, createWriteStream(join(draft, file), { flush: true }));
      if (file === MODEL_FILES.config) await requireModel2Vec(name, join(draft, file));
    }
    await rm(folder, { recursive: true, force: true });
    await rename(draft, folder);
    return folder;
  } catch (error) {
    if (error instanceof SkillgestureError || errnoOf(error) === 'ENOSPC') throw error;
    const cause = messageOf((error as Error).cause ?? error) || 'no connection';
    const advice = 'Try again, set HF_ENDPOINT to a mirror, or download it yourself and give its folder.';
    throw new SkillgestureError('REMOTE_UNREACHABLE', `Could not download ${name} (${cause}). ${advice}`);
  } finally {
    await rm(drafts, { recursive: true, force: true });
  }
}
