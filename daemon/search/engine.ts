import type { SearchHit, SearchResult } from '../../protocol/methods/search.ts';
import type { Args } from '../../protocol/methods.ts';
import type { Caller } from '../caller.ts';
import type { Library } from '../library.ts';
import { roomFor, shorten, takePage } from '../paging.ts';
import { refOf } from '../registry/precedence.ts';
import { SkillView } from '../skills/view.ts';
import { audiencesOf, nodeOf, parseKey } from './documents.ts';
import { Indexer } from './indexer.ts';
import { rank } from './rank.ts';
import { Models } from './semantic/models.ts';
import type { ModelSettings } from './semantic/settings.ts';

/** Enough to choose by, and fifty of them fit one result. */
const DESCRIPTION_CHARS = 400;

/** The index only proposes. Whether the caller is offered a skill, and what it says, comes from the resolution. */
function offered(view: SkillView, key: string): Omit<SearchHit, 'score'> | undefined {
  const { id, name, subskillId } = parseKey(key);
  const seen = view.named(name).find(({ record }) => record.id === id);
  const node = seen && view.isOffered(seen, subskillId) ? nodeOf(seen.record, subskillId) : undefined;
  if (!seen || !node) return undefined;
  const ref = refOf(seen.record) + (subskillId ? `/${subskillId}` : '');
  return { ref, name: node.id, description: shorten(node.description, DESCRIPTION_CHARS) };
}

/** All of search that takes time or memory to load. */
export class Engine {
  readonly indexer: Indexer;
  readonly models: Models;

  constructor(
    private readonly library: Library,
    settings: ModelSettings,
  ) {
    this.indexer = new Indexer(library);
    this.models = new Models(library, this.indexer, settings);
  }

  async search(caller: Caller, { query, limit, sessionId }: Args<'skills.search'>): Promise<SearchResult> {
    const view = await SkillView.open(this.library, caller, sessionId);
    await this.indexer.catchUp(view.roots);
    const model = await this.models.current;
    const closenessIn = await model?.compare(query);
    // The index may have been damaged, or be half built again, by the time that a model has answered.
    if (model) await this.indexer.catchUp(view.roots);

    // One folder that lies under two of the caller's roots is indexed twice.
    const refs = new Set<string>();
    const accept = (key: string): ReturnType<typeof offered> => {
      const found = offered(view, key);
      return found && !refs.has(found.ref) && refs.add(found.ref) ? found : undefined;
    };
    const readable = this.indexer.index.view(audiencesOf(view));
    const hits = rank(readable, { text: query, limit, accept, closeness: closenessIn?.(readable) });
    const { page } = takePage(hits, ({ found, score }) => ({ ...found, score }), roomFor(caller));
    return { mode: closenessIn ? 'hybrid' : 'lexical', skills: page };
  }

  async stop(): Promise<void> {
    await Promise.all([this.indexer.stop(), this.models.stop()]);
  }
}
