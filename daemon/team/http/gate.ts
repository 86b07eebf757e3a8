import { setMaxListeners } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible';
import { SkillgestureError } from '../../../protocol/errors.ts';
import type { Caller } from '../../caller.ts';
import { hashBytes } from '../../folders/files.ts';
import type { Library } from '../../library.ts';
import type { Call } from '../../operations.ts';
import type { SkillCounts } from '../../skills/count.ts';
import { auditedCall } from '../audit.ts';
import type { HttpSettings, StoredToken, TeamTable } from '../table.ts';
import { stateOf, withRevocation } from '../tokens.ts';
import { HostCheck } from './hosts.ts';

const EXPIRY_CHECK_MS = 1000;

export interface Services {
  library: Library;
  call: Call;
  table: TeamTable;
  counts: SkillCounts;
}

/** A token that has been presented. Its callers are kept, because a viewpoint is remembered for each. */
export class Holder {
  readonly call: Call;
  readonly libraryId: string | undefined;
  readonly ended = new AbortController();
  private readonly callers = new Map<string, Caller>();

  constructor(
    readonly token: StoredToken,
    { call, library, table }: Services,
  ) {
    this.libraryId = table.get('libraryId');
    const audited = auditedCall(call, library, token.id);
    // A token may end while a body is on its way, or between two pages of a bundle.
    this.call = (caller, name, params) => {
      this.requireActive();
      return audited(caller, name, params);
    };
    setMaxListeners(0, this.ended.signal);
  }

  /** A request may choose among the token's workspaces, and decides nothing else. */
  caller(via: 'rest' | 'remote' | 'mcp', named: unknown): Caller {
    const { user, role, workspaces } = this.token;
    const wanted = typeof named === 'string' ? named.normalize('NFC') : named;
    const workspace = workspaces.find((candidate) => candidate === (wanted ?? candidate));
    if (workspace === undefined) {
      throw new SkillgestureError('FORBIDDEN', `This token is only for the workspaces: ${workspaces.join(', ')}.`);
    }
    const key = `${via} ${workspace}`;
    const known = this.callers.get(key);
    if (known) return known;
    const kind = via === 'mcp' ? 'agent' : 'person';
    const caller: Caller = { user, role, kind, via, workspace, signal: this.ended.signal };
    this.callers.set(key, caller);
    return caller;
  }

  requireActive(): void {
    this.ended.signal.throwIfAborted();
    if (stateOf(this.token) !== 'active') throw unauthenticated();
  }
}

/** Decides who a request comes from, and whether it may go on. */
export class Gate {
  readonly hosts: HostCheck;
  private readonly limiter: RateLimiterMemory;
  /** By the hash of the token. */
  private readonly holders = new Map<string, Holder>();
  private closing: SkillgestureError | undefined;
  private expiryCheck: NodeJS.Timeout | undefined;

  constructor(
    readonly services: Services,
    readonly settings: HttpSettings,
  ) {
    this.hosts = new HostCheck(settings);
    this.limiter = new RateLimiterMemory({ points: settings.rateLimit, duration: 60, keyPrefix: '' });
  }

  /** Requests without a valid token count against their address, so they cannot use up anybody's allowance. */
  async admit(request: IncomingMessage): Promise<Holder> {
    if (this.closing) throw this.closing;
    this.hosts.check(request.headers);
    const holder = this.identify(request.headers.authorization ?? '');
    try {
      await this.limiter.consume(holder?.token.id ?? this.addressOf(request));
    } catch (refusal) {
      const retryAfterSeconds = Math.ceil((refusal as RateLimiterRes).msBeforeNext / 1000);
      const message = `The limit is ${this.settings.rateLimit} requests a minute. Try again in ${retryAfterSeconds} s.`;
      throw new SkillgestureError('RATE_LIMITED', message, { retryAfterSeconds });
    }
    if (!holder) throw unauthenticated();
    holder.requireActive();
    return holder;
  }

  /** Ends what is still open under tokens that have been revoked or have expired. */
  dropEnded(): void {
    for (const [hash, holder] of this.holders) {
      if (this.activeToken(hash)) continue;
      this.holders.delete(hash);
      holder.ended.abort(unauthenticated());
    }
  }

  close(): void {
    clearInterval(this.expiryCheck);
    this.closing = new SkillgestureError('DAEMON_UNAVAILABLE', 'The server is stopping. Try again in a moment.');
    for (const holder of this.holders.values()) holder.ended.abort(this.closing);
  }

  private identify(authorization: string): Holder | undefined {
    const [, presented] = /^Bearer +(\S+)$/i.exec(authorization) ?? [];
    if (!presented) return undefined;
    const hash = hashBytes(presented);
    const known = this.holders.get(hash);
    const token = known ? undefined : this.activeToken(hash);
    if (!token) return known;
    const holder = new Holder(token, this.services);
    this.holders.set(hash, holder);
    if (token.expiresAt) this.expiryCheck ??= setInterval(() => this.dropEnded(), EXPIRY_CHECK_MS).unref();
    return holder;
  }

  private activeToken(hash: string): StoredToken | undefined {
    const { table } = this.services;
    const token = table.get('token', hash);
    return token && stateOf(withRevocation(table, token)) === 'active' ? token : undefined;
  }

  /** A proxy appends the address that it saw. What comes before that is the client's word. */
  private addressOf({ headers, socket }: IncomingMessage): string {
    const forwarded = this.settings.proxy && headers['x-forwarded-for']?.toString().split(',').at(-1);
    return `from ${(forwarded || socket.remoteAddress)?.trim().slice(0, 50)}`;
  }
}

function unauthenticated(): SkillgestureError {
  const message = 'The token is missing, wrong, expired or revoked. Send a valid one as `Authorization: Bearer`.';
  return new SkillgestureError('UNAUTHENTICATED', message);
}
