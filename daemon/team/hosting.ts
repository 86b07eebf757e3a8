import { resolve } from 'node:path';
import { messageOf, SkillgestureError } from '../../protocol/errors.ts';
import { homePath } from '../../protocol/home.ts';
import type { StatusPart } from '../../protocol/methods/daemon.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { type Caller, requireLocal } from '../caller.ts';
import type { Library } from '../library.ts';
import type { Call } from '../operations.ts';
import { Queue } from '../queue.ts';
import { SkillCounts } from '../skills/count.ts';
import { ANYONE, GLOBAL } from '../store/records.ts';
import { hostnameOf, isLoopback, parseListen, parseServerUrl } from './addresses.ts';
import type { HttpServer } from './http/server.ts';
import type { HttpSettings, TeamTable } from './table.ts';

/** Keeps the HTTP server in step with the stored settings, one change at a time. */
export class Hosting {
  private server: HttpServer | undefined;
  private failure: string | undefined;
  private readonly changes = new Queue();
  private readonly counts: SkillCounts;

  constructor(
    private readonly library: Library,
    private readonly call: Call,
    private readonly table: TeamTable,
  ) {
    this.counts = new SkillCounts(library);
  }

  enable(caller: Caller, args: Args<'http.enable'>): Promise<Result<'http.enable'>> {
    const wanted = settingsOf(caller, args);
    return this.changes.add(async () => {
      if (!args.shareExisting && !this.table.get('http')) await this.refuseIfInUse(caller);
      // The old server goes first, as it may hold the port.
      await this.close();
      try {
        const { settings } = await this.open(wanted);
        await this.library.store.write(() => this.table.set('http', '', settings));
        return { url: urlOf(settings), listen: `${settings.host}:${settings.port}` };
      } catch (error) {
        await this.close();
        await this.applyStored();
        throw error;
      }
    });
  }

  disable(): Promise<Result<'http.disable'>> {
    return this.changes.add(async () => {
      const wasEnabled = this.table.get('http') !== undefined;
      await this.library.store.write(() => this.table.set('http', '', undefined));
      await this.close();
      return { wasEnabled };
    });
  }

  /** Listens if it should and does not yet; otherwise reads the certificate again. A failure goes to the status. */
  resume(): Promise<void> {
    return this.changes.add(() => this.applyStored());
  }

  stop(): Promise<void> {
    return this.changes.add(() => this.close());
  }

  dropEndedTokens(): void {
    this.server?.gate.dropEnded();
  }

  async status(): Promise<Partial<StatusPart>> {
    await this.changes.drained;
    const settings = this.table.get('http');
    if (!settings) return {};
    const message = `${this.failure} Then run \`skillgesture reload\`.`;
    return {
      settings: { http: this.server ? urlOf(settings) : 'not listening' },
      problems: this.failure ? [{ severity: 'error', file: homePath(this.library.home, 'log'), message }] : [],
    };
  }

  private async applyStored(): Promise<void> {
    const settings = this.table.get('http');
    try {
      if (this.server) this.server.renewCertificate();
      else if (settings) await this.open(settings);
      this.failure = undefined;
    } catch (error) {
      this.failure = messageOf(error);
      this.library.log.error({ err: error }, 'could not serve HTTP');
    }
  }

  private async open(settings: HttpSettings): Promise<HttpServer> {
    const { listen } = await import('./http/server.ts');
    const { library, call, table, counts } = this;
    this.server = await listen({ library, call, table, counts }, settings);
    return this.server;
  }

  private async close(): Promise<void> {
    await this.server?.close();
    this.server = undefined;
    this.failure = undefined;
  }

  private async refuseIfInUse({ local: _, remote: __, ...owner }: Caller): Promise<void> {
    const skills = this.library.skills.count({ workspace: GLOBAL, user: ANYONE });
    const { records } = await this.call(owner, 'servers.snapshot', {});
    const servers = records.filter(({ tier }) => tier === 'global').length;
    if (skills + servers === 0) return;
    const message = `Every token can read global records, and this home holds some (skills: ${skills}, MCP servers: ${servers}). Give the team a home of its own with --home, or add --share-existing.`;
    throw new SkillgestureError('FORBIDDEN', message);
  }
}

function urlOf({ proxy, tls, host, port }: HttpSettings): string {
  return proxy ?? `${tls ? 'https' : 'http'}://${host}:${port}`;
}

function settingsOf(caller: Caller, args: Args<'http.enable'>): HttpSettings {
  const { folder } = requireLocal(caller, 'Serving HTTP');
  const { tlsCert, tlsKey, behindProxy, rateLimit, timeoutSeconds } = args;
  const { host, port } = parseListen(args.listen);
  if (Boolean(tlsCert) !== Boolean(tlsKey)) {
    throw new SkillgestureError('INVALID_INPUT', '--tls-cert and --tls-key go together. Give both.');
  }
  const tls = tlsCert && tlsKey ? { cert: resolve(folder, tlsCert), key: resolve(folder, tlsKey) } : undefined;
  const proxy = behindProxy === undefined ? undefined : parseServerUrl(behindProxy, '--behind-proxy');
  if (!isLoopback(host) && !tls && !proxy?.startsWith('https:')) {
    const message = `Beyond loopback, tokens and secrets need TLS. To listen on ${host}, give --tls-cert and --tls-key, or --behind-proxy with the https URL of the proxy that ends TLS.`;
    throw new SkillgestureError('INVALID_INPUT', message);
  }
  const allowHosts = args.allowHosts.map((name) => {
    const hostname = hostnameOf(name);
    if (hostname) return hostname;
    throw new SkillgestureError('INVALID_INPUT', '--allow-host takes a host name, such as skills.example.com.');
  });
  return { host, port, tls, proxy, allowHosts, rateLimit, timeoutSeconds };
}
