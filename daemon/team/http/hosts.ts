import type { X509Certificate } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { SkillgestureError } from '../../../protocol/errors.ts';
import { hostnameOf, isLoopback, withoutBrackets } from '../addresses.ts';
import type { HttpSettings } from '../table.ts';

/** Keeps web pages out: one that rebinds its own name to this server sends that name as Host, and any other its Origin. */
export class HostCheck {
  private readonly names: Set<string>;
  private readonly proxyOrigin: string | undefined;
  private certificate: X509Certificate | undefined;
  /** Nearly every request bears the Host of the one before, and parsing it is slow. */
  private lastAllowed: string | undefined;

  constructor(private readonly settings: HttpSettings) {
    const proxy = settings.proxy ? new URL(settings.proxy) : undefined;
    this.proxyOrigin = proxy?.origin;
    this.names = new Set([settings.host, ...settings.allowHosts, ...(proxy ? [proxy.hostname] : [])]);
  }

  useCertificate(certificate: X509Certificate): void {
    this.certificate = certificate;
    this.lastAllowed = undefined;
  }

  check({ host = '', origin, 'x-forwarded-proto': forwardedProtocol }: IncomingHttpHeaders): void {
    if (host !== this.lastAllowed && !this.isOwnName(hostnameOf(host))) {
      throw new SkillgestureError('FORBIDDEN', 'This server does not go by that Host. See `http enable --allow-host`.');
    }
    this.lastAllowed = host;
    if (origin !== undefined && ![this.proxyOrigin, `http${this.settings.tls ? 's' : ''}://${host}`].includes(origin)) {
      throw new SkillgestureError('FORBIDDEN', 'Requests from pages of another Origin are refused.');
    }
    if (forwardedProtocol === 'http' && this.proxyOrigin?.startsWith('https:')) {
      throw new SkillgestureError('FORBIDDEN', `This request reached the proxy without TLS. Use ${this.proxyOrigin}.`);
    }
  }

  private isOwnName(hostname: string | undefined): boolean {
    if (!hostname) return false;
    if (isLoopback(hostname) || this.names.has(hostname)) return true;
    const bare = withoutBrackets(hostname);
    return Boolean(isIP(bare) ? this.certificate?.checkIP(bare) : this.certificate?.checkHost(bare));
  }
}
