import { LRUCache } from 'lru-cache';
import { isObject, sameJson } from '../../protocol/objects.ts';
import type { RequestId } from '../../protocol/replies.ts';
import { additionsIn, type Envelope } from './envelope.ts';

/** What the SDK added to a tool's result on any connection, by era and envelope, on which alone that depends. */
const known = new LRUCache<string, string>({ maxSize: 200_000, sizeCalculation: (_, key) => key.length });

/** The tool calls that the SDK has checked and answered, as one connection draws on them and adds to them. */
export class Precedents {
  /** Absent until the SDK has seen the connection's first message. */
  private era?: string;
  private last?: { envelope: Envelope; additions: string };
  private watched?: { id: RequestId; envelopeJson: string };

  settle(era: string): void {
    this.era = era;
    this.last = undefined;
  }

  /** Hears of every message. Gives the additions of the one before it, if that took the shortcut in the same envelope. */
  repeat(envelope: Envelope | undefined): string | undefined {
    if (!sameJson(this.last?.envelope, envelope)) this.last = undefined;
    return this.last?.additions;
  }

  /** What the SDK would add to this call's result. Nothing if it has answered none like it; this one will then count. */
  find(id: RequestId, envelope: Envelope): string | undefined {
    const envelopeJson = JSON.stringify(envelope);
    const additions = this.era && known.get(this.era + envelopeJson);
    if (additions !== undefined) this.last = { envelope, additions };
    // The answer to an id that is in use twice could be either call's.
    else this.watched = this.watched?.id === id ? undefined : { id, envelopeJson };
    return additions;
  }

  noteReply({ id, result }: { id?: unknown; result?: unknown }): void {
    const { watched, era } = this;
    if (!watched || watched.id !== id) return;
    this.watched = undefined;
    if (isObject(result) && 'content' in result) known.set(era + watched.envelopeJson, additionsIn(result));
  }
}
