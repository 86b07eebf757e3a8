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

  /** The additions of this connection's last shortcut, if the envelope is the same again, as it nearly always is. */
  repeat(envelope: Envelope): string | undefined {
    return this.last && sameJson(this.last.envelope, envelope) ? this.last.additions : undefined;
  }

  /** What the SDK would add to this call's result. Nothing if it has answered none like it; this one will then count. */
  find(id: RequestId, envelope: Envelope): string | undefined {
    const envelopeJson = JSON.stringify(envelope);
    const additions = this.era && known.get(this.era + envelopeJson);
    if (additions === undefined) this.watched = { id, envelopeJson };
    else this.last = { envelope, additions };
    return additions;
  }

  noteReply({ id, result }: { id?: unknown; result?: unknown }): void {
    const { watched, era } = this;
    if (!watched || watched.id !== id) return;
    this.watched = undefined;
    // A client may have used the id twice.
    if (isObject(result) && 'content' in result) known.set(era + watched.envelopeJson, additionsIn(result));
  }
}
