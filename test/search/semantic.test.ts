import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openModel2Vec } from '../../daemon/search/semantic/model2vec.ts';
import { sandbox, skillText, TEST_DATA, writeFiles } from '../support/sandbox.ts';
import { refs, save } from './agent.ts';
import { endpoint, modelFiles, serve } from './models.ts';

const SOON = { timeout: 15_000, interval: 100 };
const KEY = 'not-a-real-key-0123456789';

async function library() {
  const box = sandbox();
  const agent = await box.agent();
  await save(agent, 'garage', 'Repair a car');
  await save(agent, 'bakery', 'Bake bread');
  async function search(query) {
    const { mode, skills } = await agent.ok('skills_search', { query });
    return [mode, ...skills.map(({ name }) => name)];
  }
  const useEndpoint = (api, ...flags) =>
    box.cli(['embeddings', 'use', api.url, '--model', 'tiny', ...flags], { env: { KEY } });
  return { box, agent, search, useEndpoint };
}

describe.skipIf(!TEST_DATA)("MinishLab's test model", () => {
  const folder = join(TEST_DATA ?? '', 'data/model2vec');

  test("gives its makers' vector", async () => {
    const model = await openModel2Vec(folder);
    const [vector] = await model.embed([Array(1000).fill('hello').join(' ')]);
    await model.close();
    const [expected] = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
    expect([...vector]).toEqual(expected.map((value) => expect.closeTo(value, 5)));
  });

  test('finds a car for an automobile', async () => {
    const { box, search } = await library();
    await box.cli(['embeddings', 'use', folder]);
    expect(await search('automobile')).toEqual(['hybrid', 'garage']);
  });
});

describe('a Model2Vec folder', () => {
  test.each(['F32', 'F16', 'I8'])('of %s averages the known tokens', async (dtype) => {
    const model = await openModel2Vec(sandbox().folder('model', modelFiles(dtype)));
    const [mixed, unknown] = await model.embed(['Car, car, engine: zzz bread bread loaf bake', 'zzz']);
    await model.close();
    expect([[...mixed], [...unknown]]).toEqual([[expect.closeTo(0.6), expect.closeTo(0.8), 0], []]);
  });

  test('finds a skill that shares no word with the query, until it is switched off', async () => {
    const { box, agent, search } = await library();
    expect(await search('automobile')).toEqual(['lexical']);
    writeFiles(join(box.project, 'my model'), modelFiles());
    expect(await box.cli(['embeddings', 'use', 'my model'])).toMatchObject({ dimensions: 3 });
    expect([await search('automobile'), await search('xylophone')]).toEqual([['hybrid', 'garage'], ['hybrid']]);
    await save(agent, 'bakery', 'Tune an engine');
    expect(await search('automobile')).toEqual(['hybrid', 'garage', 'bakery']);
    await box.cli(['embeddings', 'off']);
    expect(await search('automobile')).toEqual(['lexical']);
  });

  test('covers skills on disk, and nothing that the caller may not read', async () => {
    const { box, agent } = await library();
    writeFiles(box.project, { '.claude/skills/motor/SKILL.md': skillText('motor', 'Oil the engine') });
    await save(await box.agent({ args: ['--workspace', 'other'] }), 'secret', 'A car', { scope: 'workspace' });
    await agent.manage('node.setEnabled', { ref: 'default/garage', enabled: false });
    await box.cli(['embeddings', 'use', box.folder('model', modelFiles())]);
    await expect.poll(() => refs(agent, 'automobile'), SOON).toEqual(['default/motor']);
  });

  test('that has gone leaves search lexical, and `status` says why', async () => {
    const { box } = await library();
    const folder = box.folder('model', modelFiles());
    await box.cli(['embeddings', 'use', folder]);
    await box.killDaemons();
    rmSync(folder, { recursive: true });
    expect(await box.cli(['skills', 'search', 'car'])).toMatchObject({ mode: 'lexical', skills: [{ name: 'garage' }] });
    expect((await box.run(['status'])).stdout).toMatch(/config\.json: it is missing/);
  });

  test.each([
    ['a Git LFS pointer', { 'model.safetensors': 'version 1\noid sha256:00\nsize 1\n' }, /git lfs pull/],
    ['cut short', { 'model.safetensors': modelFiles()['model.safetensors'].subarray(0, -4) }, /cut short/],
    ['not JSON', { 'tokenizer.json': '<html>' }, /tokenizer\.json/],
  ])('with a file that is %s is refused, and the model before it stays', async (_, files, message) => {
    const { box, search } = await library();
    await box.cli(['embeddings', 'use', box.folder('good', modelFiles())]);
    const refused = await box.run(['embeddings', 'use', box.folder('bad', { ...modelFiles(), ...files })]);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
    expect(await search('automobile')).toEqual(['hybrid', 'garage']);
  });
});

describe('a model by name', () => {
  async function hub(files, { breakOff = false } = {}) {
    const paths = [];
    const origin = await serve((request, response) => {
      paths.push(request.url);
      const file = /^\/maker\/tiny\/resolve\/main\/(.+)/.exec(request.url)?.[1];
      const content = files[request.url.replace('/stored/', '')];
      if (file) response.writeHead(302, { location: `/stored/${file}` }).end();
      else if (!content) response.writeHead(404).end();
      else if (!breakOff || request.url.endsWith('.json')) response.end(content);
      else response.writeHead(200, { 'content-length': 9999 }).write(content, () => response.destroy());
    });
    return { paths, env: { HF_ENDPOINT: origin } };
  }

  test('is downloaded once', async () => {
    const [{ box, search }, { paths, env }] = [await library(), await hub(modelFiles())];
    await box.cli(['embeddings', 'use', 'maker/tiny'], { env });
    await box.cli(['embeddings', 'use', 'maker/tiny'], { env });
    expect(paths).toHaveLength(6);
    expect(await search('automobile')).toEqual(['hybrid', 'garage']);
  });

  test.each([
    ['does not exist', 'maker/other', modelFiles(), {}, /no model of that name/],
    ['is of another kind', 'maker/tiny', { 'config.json': '{"model_type":"bert"}' }, {}, /not a Model2Vec one/],
    ['breaks off', 'maker/tiny', modelFiles(), { breakOff: true }, /Could not download/],
  ])('that %s leaves nothing behind', async (_, name, files, options, message) => {
    const box = sandbox();
    const refused = await box.run(['embeddings', 'use', name], await hub(files, options));
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
    expect(readdirSync(join(box.home, 'models/maker'))).toEqual([]);
  });
});

describe('an endpoint', () => {
  test('gives hybrid results without noise, and is sent no body and no text twice', async () => {
    const [{ box, agent, search, useEndpoint }, api] = [await library(), await endpoint()];
    await useEndpoint(api);
    expect([await search('automobile'), await search('parade')]).toEqual([['hybrid', 'garage'], ['hybrid']]);
    expect(api.requests[0]).toMatchObject({ path: '/v1/embeddings', model: 'tiny', authorization: undefined });
    await save(agent, 'garage', 'Repair a car', { markdown: 'Confidential steps.' });
    await search('automobile');
    await box.cli(['stop']);
    expect((await box.cli(['skills', 'search', 'engine'])).mode).toBe('hybrid');
    expect(api.texts().filter((text) => /Repair|Confidential/.test(text))).toEqual(['garage: Repair a car']);
  });

  test('is asked nothing after `embeddings off`', async () => {
    const [{ box, agent, search, useEndpoint }, api] = [await library(), await endpoint()];
    await useEndpoint(api);
    await search('car');
    await box.cli(['embeddings', 'off']);
    api.requests.length = 0;
    await save(agent, 'tyres', 'Change a wheel');
    expect(await search('wheel')).toEqual(['lexical', 'tyres']);
    expect(api.requests).toEqual([]);
  });

  test.each([
    ['never answers', () => true],
    ['drops the connection', (response) => response.destroy()],
    ['fails', (response) => response.writeHead(500).end('out of memory')],
    ['refuses every text', (response) => response.writeHead(400).end('no model is loaded')],
    [
      'answers zeros',
      (response, input) => response.end(JSON.stringify({ data: input.map(() => ({ embedding: [0, 0, 0, 0] })) })),
    ],
    ['answers nonsense', (response) => response.end('<html>')],
  ])('that %s leaves search lexical', async (_, fault) => {
    const [{ box, agent, search, useEndpoint }, api] = [await library(), await endpoint()];
    await useEndpoint(api);
    api.fault = fault;
    await save(agent, 'motor', 'Oil the engine');
    expect(await search('oil')).toEqual(['lexical', 'motor']);
    await box.cli(['stop']);
  });

  test.each([503, 400])('that comes back from %i is used again, for what was written meanwhile too', async (status) => {
    const [{ box, agent, search, useEndpoint }, api] = [await library(), await endpoint()];
    await useEndpoint(api);
    api.fault = (response) => response.writeHead(status).end('loading');
    await save(agent, 'motor', 'Oil the engine');
    await search('oil');
    expect((await box.run(['status'])).stdout).toContain(`answered ${status}: loading`);
    api.fault = undefined;
    await expect.poll(() => search('automobile'), SOON).toEqual(['hybrid', 'garage', 'motor']);
  });

  test('that refuses one text still embeds the others', async () => {
    const [{ search, useEndpoint }, api] = [await library(), await endpoint()];
    api.fault = (response, input) => input.includes('bakery: Bake bread') && response.writeHead(400).end('too long');
    await useEndpoint(api);
    await expect.poll(() => search('automobile'), SOON).toEqual(['hybrid', 'garage']);
  });

  test('gets its key, also after a restart, and the key shows nowhere else', async () => {
    const [{ box, search, useEndpoint }, api] = [await library(), await endpoint()];
    const used = await useEndpoint({ url: `${api.url}/v1/?token=${KEY}` }, '--api-key-env', 'KEY');
    await search('car');
    await box.cli(['stop']);
    api.fault = (response) => response.writeHead(500).end(`bad key ${KEY}`);
    await box.cli(['skills', 'search', 'bread']);
    expect(api.requests.at(-1)).toMatchObject({ authorization: `Bearer ${KEY}`, path: `/v1/embeddings?token=${KEY}` });
    const status = await box.run(['status', '--json']);
    expect(status.stdout).toContain('bad key ***');
    await box.cli(['stop']);
    const files = readdirSync(box.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const stored = files.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1'));
    expect([JSON.stringify(used), status.stdout, ...stored].filter((text) => text.includes(KEY))).toEqual([]);
  });

  test('that does not work is refused, and one that redirects is not followed', async () => {
    const [box, api, elsewhere] = [sandbox(), await endpoint(), await endpoint()];
    const use = () => box.run(['embeddings', 'use', api.url, '--model', 'tiny']);
    expect((await box.run(['embeddings', 'use', api.url])).code).toBe(2);
    api.fault = (response) => response.writeHead(401).end();
    expect(await use()).toMatchObject({ code: 1, stderr: expect.stringContaining('--api-key-env') });
    api.fault = (response) => response.writeHead(307, { location: elsewhere.url }).end();
    expect([(await use()).code, elsewhere.requests]).toEqual([1, []]);
    expect(await box.cli(['embeddings', 'off'])).toMatchObject({ wasOn: false });
    expect(existsSync(join(box.home, 'secret.key'))).toBe(false);
  });
});
