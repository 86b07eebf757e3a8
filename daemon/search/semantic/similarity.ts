import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../../protocol/errors.ts';
import { homePath } from '../../../protocol/home.ts';
import type { Library } from '../../library.ts';
import { Queue } from '../../queue.ts';
import { inBatches } from '../cache-file.ts';
import type { Closeness } from '../fusion.ts';
import { giveWay } from '../give-way.ts';
import type { Indexer } from '../indexer.ts';
import type { IndexedDocument, View } from '../text-index.ts';
import { hashText } from '../words.ts';
import { QueryCloseness } from './closeness.ts';
import type { Embedder } from './embedder.ts';
import { VectorTable } from './vector-table.ts';
import { cosine, loadVectors, quantise, saveVectors, type Vector } from './vectors.ts';

/**
 * Models disagree on the cosine of unrelated texts: near 0 for some, 0.7 for others. How close a query is to these
 * sentences, which are about no task, shows what "unrelated" means for it.
 */
export const UNRELATED = [
  'The tide went out before dawn and left the sand wet.',
  'Her grandmother was born on a Tuesday in March.',
  'He whistled an old tune while he waited.',
  'Granite is harder than chalk.',
  'The parade was postponed until spring.',
];

const PATIENCE_MS = 400;
const REST_MS = 3000;
const LONGEST_RETRY_MS = 60_000;
/** A search waits for this many missing vectors, so that it finds what was just written. */
const SMALL_BACKLOG = 64;
const QUERY_CHARS = 1500;
const SAVE_DELAY_MS = 1000;

/** What `work` gives if it takes no longer than `ms`. It carries on either way. */
export async function within<Value>(ms: number, work: Promise<Value>): Promise<Value | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** The vectors of the index's documents under one model, made in the background and cached by the text's hash. */
export class Similarity {
  /** Why the last request to the model failed, until one succeeds. */
  problem?: string;
  /** How many documents have no vector yet. */
  backlog = 0;
  private vectors = new VectorTable();
  private readonly queries = new LRUCache<string, Vector>({ max: 200 });
  private readonly path: string;
  private readonly loaded: Promise<void>;
  private filling?: Promise<void>;
  private readonly saves = new Queue();
  private indexChanged = false;
  /** The filling that a search has waited for in vain. No other search waits for it. */
  private overdue?: Promise<void>;
  private restUntil = 0;
  private retryMs = REST_MS;
  private retryTimer?: NodeJS.Timeout;
  private saveTimer?: NodeJS.Timeout;
  private stopped = false;

  constructor(
    private readonly embedder: Embedder,
    private readonly indexer: Indexer,
    private readonly library: Library,
  ) {
    this.path = join(homePath(library.home, 'cache'), 'search-vectors');
    this.loaded = loadVectors(this.path, embedder.identity).then((vectors) => {
      this.vectors = new VectorTable(vectors);
    });
    indexer.on('changed', this.refresh);
    this.refresh();
  }

  /** How close any view's documents are to the text. Nothing when the model cannot say in good time. */
  async compare(text: string): Promise<((view: View) => Closeness) | undefined> {
    if (Date.now() < this.restUntil) return undefined;
    await this.loaded;
    const deadline = Date.now() + PATIENCE_MS;
    const query = await within(PATIENCE_MS, this.embedQuery(text.slice(0, QUERY_CHARS)));
    if (!query) {
      this.restUntil = Date.now() + REST_MS;
      return undefined;
    }
    if (this.retryTimer) this.fillSoon();
    const { filling } = this;
    if (filling && filling !== this.overdue && this.backlog <= SMALL_BACKLOG) {
      await within(Math.max(0, deadline - Date.now()), filling);
      this.overdue = filling;
    }
    const unrelated = UNRELATED.flatMap((sentence) => this.vectors.get(hashText(sentence)) ?? []);
    if (unrelated.length === 0) return undefined;
    const floor = Math.max(0, unrelated.reduce((sum, vector) => sum + cosine(query, vector), 0) / unrelated.length);
    return (view) => new QueryCloseness(query, floor, this.vectors, view);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.indexer.off('changed', this.refresh);
    clearTimeout(this.retryTimer);
    if (this.saveTimer) this.save();
    await this.embedder.close();
    await Promise.all([this.filling, this.saves.drained]);
    this.vectors.stop();
  }

  private async embedQuery(text: string): Promise<Vector | undefined> {
    const vector = this.queries.get(text) ?? (await this.embed([text]))?.[0];
    this.queries.set(text, vector);
    return vector;
  }

  private async embed(texts: string[]): Promise<Vector[] | undefined> {
    try {
      const vectors = (await this.embedder.embed(texts)).map(quantise);
      this.problem = undefined;
      this.dropOtherSizes(vectors[0]);
      return vectors;
    } catch (error) {
      if (!this.problem && !this.stopped)
        this.library.log.warn({ cause: messageOf(error) }, 'search is lexical for now');
      this.problem = messageOf(error);
      return undefined;
    }
  }

  /** An endpoint may put another model behind the same name. */
  private dropOtherSizes(fresh: Vector | undefined): void {
    const [known] = this.vectors.all.values();
    if (!fresh?.length || !known?.length || known.values.length === fresh.values.length) return;
    this.vectors.keepOnly(new Set());
    this.queries.clear();
    this.refresh();
  }

  private readonly refresh = (): void => {
    this.indexChanged = true;
    if (!this.retryTimer) this.fillSoon();
  };

  private fillSoon(): void {
    clearTimeout(this.retryTimer);
    this.retryTimer = undefined;
    this.filling ??= this.fill()
      .catch((error: unknown) => this.library.log.warn({ err: error }, 'could not make vectors'))
      .finally(() => {
        this.filling = undefined;
      });
  }

  private async fill(): Promise<void> {
    await this.loaded;
    while (this.indexChanged && !this.stopped) {
      this.indexChanged = false;
      if (await this.embedMissing()) this.retryMs = REST_MS;
      else if (!this.stopped) {
        this.indexChanged = true;
        this.retryTimer = setTimeout(() => this.fillSoon(), this.retryMs).unref();
        this.retryMs = Math.min(LONGEST_RETRY_MS, this.retryMs * 2);
        return;
      }
    }
  }

  /** Newest first, and from the top again whenever the index changes. False if the model failed. */
  private async embedMissing(): Promise<boolean> {
    const lacksVector = (document?: IndexedDocument): document is IndexedDocument =>
      document !== undefined && !this.vectors.all.has(document.gist);
    const missing = this.indexer.index.documents.filter(lacksVector).reverse();
    this.backlog = missing.length;
    if (!(await this.remember(UNRELATED))) return false;
    for (const batch of inBatches(missing, this.embedder.batchSize)) {
      await giveWay();
      if (this.stopped) break;
      const texts = batch.flatMap(({ key, audience }) => this.indexer.summary(key, audience) ?? []);
      if (!(await this.remember(texts))) return false;
      this.backlog -= batch.length;
      if (this.indexChanged) break;
    }
    return true;
  }

  private async remember(texts: string[]): Promise<boolean> {
    const unknown = [...new Set(texts)].filter((text) => !this.vectors.all.has(hashText(text)));
    if (unknown.length === 0) return true;
    const vectors = await this.embed(unknown);
    if (!vectors || this.stopped) return false;
    for (const [position, text] of unknown.entries()) this.vectors.set(hashText(text), vectors[position] as Vector);
    this.saveTimer ??= setTimeout(() => this.save(), SAVE_DELAY_MS + this.vectors.all.size).unref();
    return true;
  }

  private save(): void {
    clearTimeout(this.saveTimer);
    this.saveTimer = undefined;
    const { documents } = this.indexer.index;
    const inUse = new Set([...UNRELATED.map((text) => hashText(text)), ...documents.map((document) => document?.gist)]);
    if (this.vectors.all.size > 2 * inUse.size) this.vectors.keepOnly(inUse);
    this.saves
      .add(() => saveVectors(this.path, this.embedder.identity, this.vectors.all))
      .catch((error: unknown) => this.library.log.warn({ err: error }, 'could not save the vectors'));
  }
}
