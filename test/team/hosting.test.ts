import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sandbox, skillText } from '../support/sandbox.ts';
import { send, teamServer } from './team.ts';

const enable = async (box, ...args) => (await box.run(['http', 'enable', ...args, '--json'])).json;
const isUp = (url) =>
  send(url, 'GET', '/health').then(
    ({ status }) => status === 200,
    () => false,
  );

async function occupy(port = 0) {
  const squatter = createServer().listen(port, '127.0.0.1');
  onTestFinished(() => void squatter.close());
  await once(squatter, 'listening');
  return squatter;
}

function makeCertificate(dir) {
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1'];
  const files = ['-keyout', 'key.pem', '-out', 'cert.pem'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '2', ...subject, ...files], {
    cwd: dir,
    stdio: 'ignore',
  });
}

test('HTTP lasts across a restart, until it is disabled', async () => {
  const server = await teamServer();
  const alice = await server.member('alice');
  await server.killDaemons();
  await server.cli(['start']);
  expect((await server.cli(['status'])).settings.http).toBe(server.url);
  expect((await alice.get('/v1/me')).status).toBe(200);
  await server.cli(['http', 'disable']);
  expect(await isUp(server.url)).toBe(false);
  await server.killDaemons();
  await server.cli(['start']);
  expect((await server.cli(['status'])).settings.http).toBeUndefined();
});

test('settings that do not work change nothing, and a port lost in a restart is reported', async () => {
  const server = await teamServer();
  const { error } = await enable(server, '--listen', String((await occupy()).address().port));
  expect(error.message).toContain('in use');
  expect(await isUp(server.url)).toBe(true);

  await server.killDaemons();
  const squatter = await occupy(Number(new URL(server.url).port));
  await server.cli(['start']);
  expect((await server.run(['status', '--json'])).json.problems[0].message).toContain('in use');
  await once(squatter.close(), 'close');
  await server.cli(['reload']);
  expect(await isUp(server.url)).toBe(true);
});

test('an address beyond loopback is refused without TLS', async () => {
  const box = sandbox();
  for (const listen of ['0.0.0.0:0', '[::]:0', '0:0', '192.0.2.1:0', '127.0.0.1.example.invalid:0']) {
    expect((await enable(box, '--listen', listen)).error.message, listen).toContain('need TLS');
  }
  expect((await enable(box, '--listen', '0', '--behind-proxy', 'http://example.invalid')).error.message).toContain(
    'https',
  );
  for (const listen of ['localhost', '127.0.0.1:70000', '::1:80']) {
    expect((await enable(box, '--listen', listen)).error.message).toContain('HOST:PORT');
  }
  const added = await box.run(['remote', 'add', 'team', 'http://example.invalid'], { input: 'sg_0' });
  expect([added.code, added.stderr]).toEqual([1, expect.stringContaining('must be https')]);
});

test('a home that holds global records is not shared by accident', async () => {
  const box = sandbox();
  await box.cli(['skills', 'push', box.folder('diary', { 'SKILL.md': skillText('diary') }), '--scope', 'global']);
  expect((await enable(box, '--listen', '0')).error.message).toContain('--share-existing');
  expect((await enable(box, '--listen', '0', '--share-existing')).ok).toBe(true);
});

test('a foreign Host or Origin is refused', async () => {
  const server = await teamServer(['--allow-host', 'Skills.Test', '--behind-proxy', 'https://team.test']);
  const { token } = await server.member('alice');
  const url = `http://${server.listen}`;
  const status = async (headers, path = '/v1/me') => (await send(url, 'GET', path, { token, headers })).status;
  for (const headers of [
    { host: 'localhost:1' },
    { host: 'skills.test' },
    { host: 'team.test', origin: 'https://team.test' },
    { origin: url },
  ]) {
    expect(await status(headers), JSON.stringify(headers)).toBe(200);
  }
  const foreign = [
    { host: 'other.test' },
    { host: 'localhost.other.test' },
    { origin: 'https://other.test' },
    { origin: 'null' },
    { origin: 'http://localhost:3000' },
    { 'x-forwarded-proto': 'http' },
  ];
  for (const headers of foreign) {
    for (const path of ['/v1/me', '/mcp', '/health'])
      expect(await status(headers, path), JSON.stringify(headers)).toBe(403);
  }
});

test('each token has its own allowance, which strangers cannot use up', async () => {
  const server = await teamServer(['--rate-limit', '3']);
  const [alice, bob] = await Promise.all([server.member('alice'), server.member('bob')]);
  const fourTimes = async (ask) => [await ask(), await ask(), await ask(), await ask()];
  const hers = await fourTimes(() => alice.get('/v1/me'));
  expect(hers.map(({ status }) => status)).toEqual([200, 200, 200, 429]);
  expect([hers[3].json.error.code, Number(hers[3].headers['retry-after']) > 0]).toEqual(['RATE_LIMITED', true]);
  const guesses = await fourTimes(() => send(server.url, 'GET', '/v1/me', { token: 'wrong' }));
  expect(guesses.map(({ status }) => status)).toEqual([401, 401, 401, 429]);
  expect((await bob.get('/v1/me')).status).toBe(200);
});

test('an oversized body is refused, and a stalled connection is closed', async () => {
  const server = await teamServer(['--timeout', '1']);
  const alice = await server.member('alice');
  for (const path of ['/v1/skills', '/mcp']) {
    expect((await alice.post(path, '{', { 'content-length': 11_000_000 })).json.error.code).toBe('LIMIT_EXCEEDED');
  }
  const streamed = { connection: 'keep-alive', 'transfer-encoding': 'chunked' };
  expect((await alice.post('/v1/skills', ' '.repeat(11_000_000), streamed)).status).toBe(413);

  const head = `POST /v1/skills HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${alice.token}\r\n`;
  const stalls = ['', head, `${head}Content-Length: 10\r\n\r\n{`].map((text) => {
    const socket = connect(Number(new URL(server.url).port), '127.0.0.1').resume();
    socket.write(text);
    return once(socket, 'close');
  });
  await Promise.all(stalls);
  expect((await alice.get('/v1/me')).status).toBe(200);
  expect(server.logText()).not.toContain('"level":50');
});

test('it serves TLS, a remote must trust the certificate, and reload renews it', async () => {
  const box = sandbox();
  makeCertificate(box.project);
  const swapped = await enable(box, '--listen', '0', '--tls-cert', 'key.pem', '--tls-key', 'cert.pem');
  expect(swapped.error.message).toContain('holds no certificate');
  const server = await teamServer(['--tls-cert', 'cert.pem', '--tls-key', 'key.pem'], box);
  const { token } = await server.member('alice');
  const laptop = sandbox();
  const add = (...args) =>
    laptop.run(['remote', 'add', 'team', server.url, ...args], { env: { SKILLGESTURE_TOKEN: token } });
  const list = async () => (await laptop.run(['skills', 'list', '--remote', 'team'])).code;
  expect(server.url).toMatch(/^https:/);
  expect((await add()).stderr).toContain('--ca');
  await add('--ca', join(box.project, 'cert.pem'));
  expect(await list()).toBe(0);

  makeCertificate(box.project);
  await server.cli(['reload']);
  await add('--ca', join(box.project, 'cert.pem'));
  expect(await list()).toBe(0);
});
