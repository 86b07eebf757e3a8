import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer, Server as HttpsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { createSecureContext } from 'node:tls';
import { getRequestListener } from '@hono/node-server';
import { errnoOf, messageOf, SkillgestureError } from '../../../protocol/errors.ts';
import { withoutBrackets } from '../addresses.ts';
import { readPem } from '../pem.ts';
import type { HttpSettings } from '../table.ts';
import { createApp } from './app.ts';
import { Gate, type Services } from './gate.ts';

/** A whole request may take this many time-outs, so that a large upload fits and a trickle does not last for ever. */
const TIMEOUTS_PER_REQUEST = 10;
/** Longer than proxies keep an idle connection, so that it is they who close it. */
const KEEP_ALIVE_MS = 65_000;
const MAX_CONNECTIONS = 4096;
const CLOSING_GRACE_MS = 1000;

const LISTEN_FAULTS: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Free it, or choose another',
  EACCES: 'this user may not use that port. Choose one above 1023',
  EADDRNOTAVAIL: "that is not one of this machine's addresses",
};

export interface HttpServer {
  /** With the port that the system chose, if 0 was asked for. */
  settings: HttpSettings;
  gate: Gate;
  renewCertificate(): void;
  close(): Promise<void>;
}

export async function listen(services: Services, settings: HttpSettings): Promise<HttpServer> {
  const { host, tls } = settings;
  const timeoutMs = settings.timeoutSeconds * 1000;
  const gate = new Gate(services, settings);
  const loadCertificate = (files: NonNullable<typeof tls>): { cert: string; key: string } => {
    const pair = readKeyPair(files);
    gate.hosts.useCertificate(new X509Certificate(pair.cert));
    return pair;
  };
  const options = {
    headersTimeout: timeoutMs,
    requestTimeout: timeoutMs * TIMEOUTS_PER_REQUEST,
    keepAliveTimeout: KEEP_ALIVE_MS,
    connectionsCheckingInterval: timeoutMs / 2,
  };
  const onRequest = getRequestListener(createApp(gate).fetch);
  const server = tls
    ? createHttpsServer({ ...options, ...loadCertificate(tls), handshakeTimeout: timeoutMs }, onRequest)
    : createHttpServer(options, onRequest);
  server.setTimeout(timeoutMs).maxConnections = MAX_CONNECTIONS;
  try {
    await once(server.listen(settings.port, host === 'localhost' ? '127.0.0.1' : withoutBrackets(host)), 'listening');
  } catch (error) {
    const cause = LISTEN_FAULTS[errnoOf(error) ?? ''] ?? messageOf(error);
    throw new SkillgestureError('INVALID_INPUT', `HTTP cannot listen on ${host}:${settings.port}: ${cause}.`);
  }
  const { port } = server.address() as AddressInfo;
  const { log } = services.library;
  server.on('error', (error) => log.error({ err: error }, 'the HTTP server failed'));
  log.info({ host, port }, 'serving HTTP');

  return {
    settings: { ...settings, port },
    gate,
    renewCertificate() {
      if (tls && server instanceof HttpsServer) server.setSecureContext(loadCertificate(tls));
    },
    async close() {
      gate.close();
      await once(server.close(), 'close', { signal: AbortSignal.timeout(CLOSING_GRACE_MS) }).catch(() => {});
      server.closeAllConnections();
    },
  };
}

function readKeyPair(files: { cert: string; key: string }): { cert: string; key: string } {
  const pair = { cert: readPem(files.cert, 'CERTIFICATE'), key: readPem(files.key, 'PRIVATE KEY') };
  try {
    createSecureContext(pair);
    return pair;
  } catch (error) {
    const message = `${files.cert} and ${files.key} are not a certificate and its unencrypted key (${messageOf(error)}).`;
    throw new SkillgestureError('INVALID_INPUT', message);
  }
}
