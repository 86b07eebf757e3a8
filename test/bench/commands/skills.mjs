import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { writeSkill } from '../support/library.mjs';
import { run } from '../support/scratch.mjs';

async function commitSkill(home, repository, name, body) {
  writeSkill(repository, name, `---\nname: ${name}\ndescription: From git.\n---\n\n${body}\n`);
  const identity = ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.invalid'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', body]]) {
    await run('git', args, { ...home.options, cwd: repository });
  }
}

export function skillCommands({ home, agent, library, name }) {
  const skill = library.pick();
  const folder = join(home.project, name);
  const repository = join(home.user, `git-${name}`);
  const fromGit = `${name}-from-git`;
  const commit = (body) => ({ heavy: true, before: () => commitSkill(home, repository, fromGit, body) });
  const edit = { before: () => appendFileSync(join(folder, 'SKILL.md'), '\nAn edit.\n') };
  const local = `${name}-local`;
  const writeLocal = () => writeSkill(join(home.user, local), local, `---\nname: ${local}\ndescription: Local.\n---\n`);
  const associable = () =>
    agent.manage('skill.upsert', { groupId: 'default', id: `${name}-linked`, name, global: false });
  return [
    ['skills list', skill.ref, [], { heavy: true }],
    ['skills show', skill.probe, [skill.ref]],
    ['skills search', skill.ref, [skill.query]],
    ['skills explain', 'wins', [skill.name]],
    ['skills new', 'SKILL.md', [name, '--description', 'Use when timing commands.']],
    ['skills validate', '1 skill checked', [folder]],
    ['skills push, a new skill', 'pushed', [folder]],
    ['skills sync, one edit', 'pushed', [folder, '--auto-push'], edit],
    ['skills pull', 'pulled', [name, '--out', join(home.user, `pulled-${name}`)]],
    ['skills watch', 'Watching', [folder]],
    ['skills unwatch', 'No longer', [folder]],
    ['skills history', 'SKILL.md', [name]],
    ['skills diff', '+An edit.', [name]],
    ['skills disable', 'off', [name]],
    ['skills enable', ' on', [name]],
    ['skills remove', 'Removed', [name]],
    ['skills restore', 'as it was', [name]],
    ['skills associate', 'now associated', [`${name}-linked`], { before: associable }],
    ['skills migrate-from-local', 'untouched', [join(home.user, local)], { before: writeLocal }],
    ['skills add', fromGit, [pathToFileURL(repository).href], commit('First')],
    ['skills update', fromGit, [fromGit], commit('Second')],
  ];
}
