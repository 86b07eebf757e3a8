import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { generatedSkill } from './generated.mjs';
import { Home } from './home.mjs';
import { readPublicData } from './public-data.mjs';
import { sharedFolder } from './scratch.mjs';

/** A prime, so that stepping by it visits every skill, in an order that no cache can foresee. */
const STRIDE = 7919;

export function writeFile(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

export const writeSkill = (folder, name, text) => writeFile(join(folder, name, 'SKILL.md'), text);

export const bodyOf = (skill) => skill.text().split('\n---\n')[1];
export const NOTES = { path: 'notes.md', content_b64: Buffer.from('Notes.').toString('base64') };

/** Skills on disk as `folder/GROUP/NAME/SKILL.md`, and homes that hold them. */
class Library {
  #template;
  #picks = 0;

  constructor(size, skillAt) {
    this.size = size;
    this.skillAt = skillAt;
    this.folder = sharedFolder('skills');
    this.groups = new Set();
    for (let index = 0; index < size; index++) {
      const skill = skillAt(index);
      this.groups.add(skill.ref.split('/')[0]);
      writeSkill(this.folder, skill.ref, skill.text());
    }
  }

  /** Another skill at each call. */
  pick() {
    return this.skillAt((this.#picks++ * STRIDE) % this.size);
  }

  async pushTo(home) {
    for (const group of this.groups) {
      await home.cli(['skills', 'push', join(this.folder, group), '--scope', 'global', '--group', group]);
    }
  }

  /** Gives an empty home one skill that is not among the library's, and an agent to read it with. */
  async readerIn(home) {
    const resident = generatedSkill(this.size);
    writeSkill(home.project, resident.name, resident.text());
    await home.cli(['skills', 'push', resident.name, '--scope', 'global']);
    return { resident, reader: await home.agent() };
  }

  /** A home of its own for the caller, with every skill global and indexed. Its daemon is not running. */
  async home() {
    if (!this.#template) {
      const home = new Home(sharedFolder('home'));
      await this.pushTo(home);
      assert.equal((await home.cli(['skills', 'list'])).data.skills.length, this.size, 'The push left skills out');
      await home.settle();
      await home.stop();
      this.#template = home;
    }
    return this.#template.copy();
  }
}

function headerOf(text) {
  try {
    return parse(/^\uFEFF?---\s*\n(.*?)\n---/s.exec(text)[1], { logLevel: 'error', uniqueKeys: false });
  } catch {
    const field = (name) => new RegExp(`^${name}:(.*)`, 'm').exec(text)?.[1].trim();
    return { name: field('name'), description: field('description') };
  }
}

const toId = (name) => (name.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join('-');

/** Each source is a group, because some names occur in two. `label` is the id that the queries' labels use. */
function publicSkill(label, text) {
  const [source, folder] = label.split(':');
  const header = headerOf(text);
  const name = toId(String(header.name ?? folder));
  const description = String(header.description ?? '');
  const lines = text.slice(0, 8000).split(/\r?\n/);
  return {
    label,
    name,
    ref: `${toId(source)}/${name}`,
    description,
    probe: lines.reduce((longest, line) => (line.length > longest.length ? line : longest)),
    query: `${name.replaceAll('-', ' ')} ${description}`.split(/\s+/).slice(0, 20).join(' '),
    text: () => text,
  };
}

function publicLibrary(name) {
  const skills =
    name === 'real'
      ? readPublicData('skills.jsonl.gz').map(({ id, text }) => publicSkill(id, text))
      : readPublicData('toole-corpus.jsonl').map(({ id, name, description }) =>
          publicSkill(id, `---\nname: ${JSON.stringify(name)}\ndescription: ${JSON.stringify(description)}\n---\n`),
        );
  return new Library(skills.length, (index) => skills[index]);
}

const libraries = new Map();

/** `name` is a number of generated skills, `real` for the public skills, or `toole` for the public tool descriptions. */
export function libraryOf(name) {
  if (!libraries.has(name)) {
    libraries.set(name, typeof name === 'number' ? new Library(name, generatedSkill) : publicLibrary(name));
  }
  return libraries.get(name);
}
