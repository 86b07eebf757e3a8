import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { SkillgestureError } from '../../protocol/errors.ts';
import type { Params } from '../../protocol/methods.ts';
import { addCommand, type Invocation, numberOption, whereOptions } from '../command.ts';
import { clearProgress, showProgress } from '../progress.ts';
import { table } from '../terminal.ts';

interface UseOptions {
  model?: string;
  apiKeyEnv?: string;
}

const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*$/;
const HUB_PAGE = /^https:\/\/(?:huggingface|hf)\.co\/([^/]+\/[^/]+)(?:\/tree\/main)?\/?$/;

export function addSearchCommand(skills: Command): void {
  addCommand<{ limit?: number }>(skills, {
    usage: 'search <query...>',
    summary: 'Find skills by keywords or by describing a task',
    example: 'skills search merge two PDF files',
    options: [numberOption('--limit <count>', 'how many to show, from 1 to 50 (default: 10)'), ...whereOptions()],
    async run({ call, args, options: { limit } }) {
      const found = await call('skills.search', { query: args.join(' '), limit });
      const rows = found.skills.map(({ ref, score, description }) => [ref, score.toFixed(2), description]);
      return {
        data: found,
        text: () => (rows.length > 0 ? table(['SKILL', 'SCORE', 'DESCRIPTION'], rows) : ['No skill here matches.']),
      };
    },
  });
}

export function addEmbeddingCommands(embeddings: Command): void {
  addCommand<UseOptions>(embeddings, {
    usage: 'use <model>',
    summary: 'Use a Model2Vec model (a huggingface.co name or a folder), or the URL of an OpenAI-compatible endpoint',
    example:
      'embeddings use minishlab/potion-retrieval-32M\n  skillgesture embeddings use http://localhost:11434/v1 --model nomic-embed-text',
    options: [
      new Option('--model <name>', "the endpoint's model"),
      new Option('--api-key-env <variable>', "the variable that holds the endpoint's key, which is stored encrypted"),
    ],
    async run(invocation) {
      const choice = await chooseModel(invocation);
      const inUse = await invocation.call('embeddings.use', choice);
      return {
        data: inUse,
        text: () => [
          `Search now uses ${inUse.model}. Vectors are made in the background.`,
          'url' in choice && "Queries, and each skill's name and description, are sent to that endpoint.",
          inUse.dimensions === undefined && 'It has not answered yet. Until it does, search matches by words alone.',
        ],
      };
    },
  });

  addCommand(embeddings, {
    usage: 'off',
    summary: 'Search by words alone',
    example: 'embeddings off',
    async run({ call }) {
      const data = await call('embeddings.off', {});
      return { data, text: () => [data.wasOn ? 'Search now matches by words alone.' : 'No model was in use.'] };
    },
  });
}

async function chooseModel({
  args: [given = ''],
  options,
  home,
  json,
}: Invocation<UseOptions>): Promise<Params<'embeddings.use'>> {
  const name = HUB_PAGE.exec(given)?.[1] ?? given;
  if (/^https?:\/\//i.test(name)) {
    if (!options.model) throw new InvalidArgumentError('An endpoint needs --model NAME.');
    return { url: name, model: options.model, apiKey: apiKeyIn(options.apiKeyEnv) };
  }
  if (options.model || options.apiKeyEnv) {
    throw new InvalidArgumentError(
      '--model and --api-key-env are for an endpoint, whose URL starts with http:// or https://.',
    );
  }
  if (existsSync(name)) return { folder: resolve(name) };
  if (!HUB_NAME.test(name)) {
    throw new SkillgestureError(
      'INVALID_FOLDER',
      `${name} is not a folder, a URL or a name such as minishlab/potion-retrieval-32M.`,
    );
  }
  const { downloadModel } = await import('../model-download.ts');
  return { folder: await downloadModel(name, home, json ? undefined : showProgress).finally(clearProgress) };
}

function apiKeyIn(variable: string | undefined): string | undefined {
  if (variable === undefined) return undefined;
  const key = process.env[variable]?.trim();
  // Not quoted back: it may be the key itself, given by mistake.
  if (!key)
    throw new InvalidArgumentError('--api-key-env takes the name of a variable that is set, such as OPENAI_API_KEY.');
  return key;
}
