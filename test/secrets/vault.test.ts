import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Vault } from '../../daemon/secrets/vault.ts';

function newVault() {
  const home = mkdtempSync(join(tmpdir(), 'vault-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  return { home, vault: new Vault(home) };
}

test('a sealed value opens after a restart, under a private key file', () => {
  const { home, vault } = newVault();
  const sealed = vault.seal('pässword');
  expect(sealed).not.toBe(vault.seal('pässword'));
  expect(new Vault(home).open(sealed)).toBe('pässword');
  expect(statSync(vault.keyFile).mode & 0o777).toBe(0o600);
});

test('a lost key is never replaced, and works again once it is back', () => {
  const { vault } = newVault();
  const sealed = vault.seal('one');
  const key = readFileSync(vault.keyFile);
  rmSync(vault.keyFile);
  expect(() => vault.open(sealed)).toThrow(/secret\.key is missing/);
  expect(() => vault.seal('two')).toThrow(/is missing/);
  expect(existsSync(vault.keyFile)).toBe(false);
  writeFileSync(vault.keyFile, key);
  expect(vault.open(sealed)).toBe('one');
});

test.each([
  ['ab'.repeat(32), /not this home's key/],
  ['', /damaged/],
])('a wrong key file is refused and left alone', (content, cause) => {
  const { home, vault } = newVault();
  const sealed = vault.seal('one');
  writeFileSync(vault.keyFile, content);
  expect(() => new Vault(home).open(sealed)).toThrow(cause);
  expect(() => new Vault(home).seal('two')).toThrow(cause);
  expect(readFileSync(vault.keyFile, 'utf8')).toBe(content);
});

test('starting over gives a new key, which says that old values are not its own', () => {
  const { vault } = newVault();
  const sealed = vault.seal('one');
  rmSync(vault.keyFile);
  rmSync(vault.idFile);
  expect(vault.open(vault.seal('two'))).toBe('two');
  expect(() => vault.open(sealed)).toThrow(/not the key that this was encrypted with/);
});

test('an altered value does not open', () => {
  const { vault } = newVault();
  const sealed = vault.seal('a value that is long enough');
  const altered = sealed.slice(0, 35) + (sealed[35] === 'A' ? 'B' : 'A') + sealed.slice(36);
  expect(() => vault.open(altered)).toThrow(/damaged/);
});
