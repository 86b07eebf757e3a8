import { type FileHandle, open, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { Tokenizer } from '@huggingface/tokenizers';
import { errnoOf, messageOf, SkillgestureError } from '../../../protocol/errors.ts';
import { MODEL_FILES } from '../../../protocol/model-files.ts';
import { type Embedder, normalise } from './embedder.ts';
import { tensorsOf } from './safetensors.ts';

const MOST_TOKENS = 512;

interface TokenizerFile {
  model: { unk_token?: string | null; unk_id?: number | null };
}

/** Gives any failure the name of the file that caused it. */
async function fromFile<Value>(path: string, read: (path: string) => Promise<Value>): Promise<Value> {
  try {
    return await read(path);
  } catch (error) {
    const cause = errnoOf(error) === 'ENOENT' ? 'it is missing' : messageOf(error);
    const needs = Object.values(MODEL_FILES).join(', ');
    throw new SkillgestureError(
      'INVALID_INPUT',
      `Cannot use ${path}: ${cause}. A Model2Vec model is a folder of ${needs}.`,
    );
  }
}

async function readJson<Value>(path: string): Promise<Value> {
  return JSON.parse(legacyHookDecode(await readFile(path)));
}

async function loadTokenizer(path: string): Promise<(text: string) => number[]> {
  const file = await readJson<TokenizerFile>(path);
  await setImmediate();
  const tokenizer = new Tokenizer(file, {});
  const unknown = file.model.unk_id ?? tokenizer.token_to_id(file.model.unk_token ?? '');
  return (text) =>
    tokenizer
      .encode(text, { add_special_tokens: false })
      .ids.filter((id) => id !== unknown)
      .slice(0, MOST_TOKENS);
}

async function loadAverager(file: FileHandle): Promise<(ids: number[]) => Float32Array> {
  const tensor = await tensorsOf(file);
  const embeddings = tensor('embeddings');
  if (!embeddings) throw new Error('it has no tensor "embeddings", so it is another kind of model');
  const [mapping, weights] = [tensor('mapping'), tensor('weights')].map((table) => table?.read(0, table.rows));
  return (ids) => {
    const mean = new Float32Array(ids.length === 0 ? 0 : embeddings.columns);
    for (const id of ids) {
      const row = mapping ? mapping[id] : id;
      if (row === undefined || row >= embeddings.rows) {
        throw new SkillgestureError('INVALID_INPUT', "The model's tokenizer has more words than it has vectors.");
      }
      const values = embeddings.read(row, 1);
      const scale = (weights?.[id] ?? 1) / ids.length;
      for (let i = 0; i < mean.length; i++) (mean[i] as number) += scale * (values[i] as number);
    }
    return mean;
  };
}

/** A static model: a text's vector is the mean of its tokens' vectors. */
export async function openModel2Vec(folder: string): Promise<Embedder> {
  const config = await fromFile(join(folder, MODEL_FILES.config), readJson<{ normalize?: boolean } | null>);
  const tokenize = await fromFile(join(folder, MODEL_FILES.tokenizer), loadTokenizer);
  const tensorsPath = join(folder, MODEL_FILES.tensors);
  const { size, mtimeMs } = await fromFile(tensorsPath, (path) => stat(path));
  const file = await fromFile(tensorsPath, open);
  const average = await fromFile(tensorsPath, () => loadAverager(file)).catch(async (error: unknown) => {
    await file.close();
    throw error;
  });

  const embedOne = (text: string): Float32Array => {
    const mean = average(tokenize(text));
    return config?.normalize ? normalise(mean) : mean;
  };
  return {
    identity: JSON.stringify([folder, size, mtimeMs]),
    // It runs on the daemon's own thread.
    batchSize: 1,
    embed: async (texts) => texts.map(embedOne),
    close: () => file.close(),
  };
}
