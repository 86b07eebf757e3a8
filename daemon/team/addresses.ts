import { isIPv4 } from 'node:net';
import { SkillgestureError } from '../../protocol/errors.ts';

/** The host as a URL spells it: lower case, IPv4 in dotted decimal, IPv6 in brackets. */
export function hostnameOf(authority: string): string | undefined {
  const url = `http://${authority}`;
  return !/[\s/?#@\\]/.test(authority) && URL.canParse(url) ? new URL(url).hostname : undefined;
}

export function withoutBrackets(hostname: string): string {
  return hostname.replace(/^\[|\]$/g, '');
}

export function isLoopback(hostname: string): boolean {
  return hostname === 'localhost' || hostname === '[::1]' || (isIPv4(hostname) && hostname.startsWith('127.'));
}

/** `HOST:PORT`, or a port alone for loopback. */
export function parseListen(text: string): { host: string; port: number } {
  const [, given, port] = /^(?:(\[.*\]|[^:]*):)?(\d{1,5})$/.exec(text) ?? [];
  const host = hostnameOf(given || '127.0.0.1');
  if (host && Number(port) <= 65_535) return { host, port: Number(port) };
  throw new SkillgestureError('INVALID_INPUT', 'listen: give HOST:PORT, such as 127.0.0.1:7411 or [::1]:7411.');
}

/** The base URL of a server, to which tokens are sent. It is never repeated in an error, as it may hold one. */
export function parseServerUrl(text: string, field: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const refusal = (reason: string): SkillgestureError => new SkillgestureError('INVALID_INPUT', `${field}: ${reason}`);
  if (!url || !/^https?:$/.test(url.protocol)) throw refusal('give a URL such as https://skills.example.com.');
  if (url.username || url.password || url.search) throw refusal('it must hold no user, password or query.');
  if (url.protocol === 'http:' && !isLoopback(url.hostname)) {
    throw refusal('beyond loopback it must be https, or tokens would travel in the clear.');
  }
  return url.origin + url.pathname.replace(/(\/mcp|\/v1)?\/*$/, '');
}
