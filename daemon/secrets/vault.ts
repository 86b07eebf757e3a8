import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SkillgestureError } from '../../protocol/errors.ts';
import { hashBytes } from '../folders/files.ts';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const PRIVATE_FILE = { mode: 0o600, flag: 'wx', flush: true };

interface Key {
  id: string;
  forSealing: Buffer;
  forDigests: Buffer;
}

/** Encrypts under the home's key file, which the first `seal` makes. Each failure is `SECRET_UNAVAILABLE`. */
export class Vault {
  readonly keyFile: string;
  /** Names the key in use, so that a lost key is told from one that was never made. It is no secret. */
  readonly idFile: string;
  private cached?: { stamp: string; key: Key };

  constructor(home: string) {
    this.keyFile = join(home, 'secret.key');
    this.idFile = join(home, 'vault.id');
  }

  /** Returns printable text that only `open` can read. */
  seal(plain: string | Uint8Array): string {
    const key = this.keyForWriting();
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, key.forSealing, nonce);
    const sealed = Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    return `${key.id}.${sealed.toString('base64')}`;
  }

  open(sealed: string): string {
    return this.openBytes(sealed).toString();
  }

  /** How all that the key at hand has sealed begins, to tell that without decrypting. Undefined if there is no key. */
  prefix(): string | undefined {
    try {
      const key = this.readKey();
      return key && `${key.id}.`;
    } catch {
      return undefined;
    }
  }

  openBytes(sealed: string): Buffer {
    const key = this.keyOf(sealed);
    const bytes = Buffer.from(sealed.slice(key.id.length + 1), 'base64');
    try {
      const decipher = createDecipheriv(CIPHER, key.forSealing, bytes.subarray(0, NONCE_BYTES));
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    } catch {
      throw new SkillgestureError('SECRET_UNAVAILABLE', 'An encrypted value is damaged. Enter the secret again.');
    }
  }

  /** A digest that compares secrets, and that nobody without the key can test guesses against. */
  digest(plain: string): string {
    return createHmac('sha256', this.keyForWriting().forDigests).update(plain).digest('hex');
  }

  private keyOf(sealed: string): Key {
    const key = this.readKey();
    if (!key) throw this.unavailable('is missing');
    if (!sealed.startsWith(`${key.id}.`)) throw this.unavailable('is not the key that this was encrypted with');
    return key;
  }

  private keyForWriting(): Key {
    const key = this.readKey();
    if (key) return key;
    if (existsSync(this.idFile)) throw this.unavailable('is missing');
    writeFileSync(this.keyFile, `${randomBytes(32).toString('hex')}\n`, PRIVATE_FILE);
    return this.keyForWriting();
  }

  /** Looks at the disk every time: a key held only in memory would seal values that nobody can open after a restart. */
  private readKey(): Key | undefined {
    const stats = statSync(this.keyFile, { throwIfNoEntry: false });
    if (!stats) return undefined;
    const stamp = `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
    if (this.cached?.stamp === stamp) return this.cached.key;

    if (stats.mode & 0o077) chmodSync(this.keyFile, 0o600);
    const hex = readFileSync(this.keyFile, 'utf8').trim();
    if (!/^[0-9a-f]{64}$/.test(hex)) throw this.unavailable('is damaged');
    const key = deriveKey(Buffer.from(hex, 'hex'));
    if (!existsSync(this.idFile)) writeFileSync(this.idFile, `${key.id}\n`, PRIVATE_FILE);
    if (readFileSync(this.idFile, 'utf8').trim() !== key.id) throw this.unavailable("is not this home's key");
    this.cached = { stamp, key };
    return key;
  }

  /** Names no path, as the caller may be on another machine. */
  private unavailable(state: string): SkillgestureError {
    return new SkillgestureError(
      'SECRET_UNAVAILABLE',
      `In the daemon's home, the key file secret.key ${state}. Put the right one back. If it is gone for good, ` +
        'delete it and vault.id, then enter the secrets again.',
    );
  }
}

function deriveKey(material: Buffer): Key {
  const derive = (purpose: string): Buffer => Buffer.from(hkdfSync('sha256', material, '', purpose, 32));
  return {
    id: hashBytes(material).slice(0, 12),
    forSealing: derive('seal'),
    forDigests: derive('digest'),
  };
}
