import { SkillgestureError } from '../../protocol/errors.ts';
import { toId } from '../../protocol/ids.ts';
import type { SyncReport, syncMethods } from '../../protocol/methods/sync.ts';
import type { Handlers } from '../operations.ts';
import { canonicalPath } from './disk.ts';
import type { SyncService } from './service.ts';
import { describeSource, type Source, sourceId, syncSource } from './sources.ts';

type GitMethods = Pick<typeof syncMethods, 'skills.add' | 'skills.sources' | 'skills.update'>;

/** Not a folder: commands that rewrite a source take their turns at it. */
const SOURCES = '/.skillgesture-sources';

function checkSomethingFound(report: SyncReport, source: Source, only: string[] | undefined): void {
  const found = new Set(
    describeSource(source)
      .skills.concat(report.changes.map(({ ref }) => ref))
      .map((ref) => ref.split('/')[1]),
  );
  const messages = only?.filter((id) => !found.has(id)).map((id) => `It has no skill named ${id}.`) ?? [];
  if (!only && found.size === 0) messages.push('It holds no skill that can be added.');
  for (const message of messages) {
    report.problems.push({ severity: 'error', file: report.path, message, code: 'SKILL_NOT_FOUND' });
  }
}

export function createGitHandlers(service: SyncService): Handlers<GitMethods> {
  const { store } = service.library;
  const sources = store.table<Source>('sync.sources');

  async function save(source: Source): Promise<void> {
    const holdsSkills = Object.keys(source.links).length > 0;
    await store.write(() => (holdsSkills ? sources.putSync(source.id, source) : sources.removeSync(source.id)));
  }

  return {
    'skills.add': (caller, { origin, scope, group, only: names, ...request }) =>
      service.at(caller, SOURCES, async (env) => {
        const [shelf] = await env.registry.shelves(scope ?? caller.scope ?? 'workspace');
        const identity = { registry: env.registry.id, origin, shelf, group };
        const id = sourceId(identity);
        const before = sources.get(id);
        const only = names?.map(toId);
        const chosen =
          only && (!before || before.chosen) ? [...new Set([...(before?.chosen ?? []), ...only])] : undefined;
        const source: Source = { id, ...identity, commit: request.commit, chosen, links: before?.links ?? {} };
        const checkout = canonicalPath(request.checkout);
        const report = await syncSource(env, source, { ...request, checkout, only, revive: 'always' });
        checkSomethingFound(report, source, only);
        if (!request.dryRun) await save(source);
        return report;
      }),

    'skills.sources': (caller) =>
      service.at(caller, SOURCES, async ({ registry }) => {
        const all = Array.from(sources.getRange(), ({ value }) => value);
        return { sources: all.filter((source) => source.registry === registry.id).map(describeSource) };
      }),

    'skills.update': (caller, { source: id, ...request }) =>
      service.at(caller, SOURCES, async (env) => {
        const source = sources.get(id);
        if (source?.registry !== env.registry.id) throw new SkillgestureError('NOT_FOUND', `There is no source ${id}.`);
        const report = await syncSource(env, source, {
          ...request,
          checkout: canonicalPath(request.checkout),
          revive: 'never',
        });
        if (!request.dryRun) await save(source);
        return report;
      }),
  };
}
