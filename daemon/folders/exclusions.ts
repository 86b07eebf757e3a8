import { closeSync, constants, type Dirent, openSync, readFileSync, readSync } from 'node:fs';

const ONLY_REGULAR = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** Names of Skillgesture's own working files start with this, so that no reader takes them for content. */
export const SCRATCH_PREFIX = '.skillgesture-';

const JUNK_NAMES = new Set([
  ...['.git', '.hg', '.svn', '.jj', 'node_modules', '.venv', '.tox', '.nox', '__pycache__', '.cache'],
  ...['.pytest_cache', '.mypy_cache', '.ruff_cache', '.ipynb_checkpoints'],
  ...['.DS_Store', '__MACOSX', 'Thumbs.db', 'desktop.ini'],
]);
const EDITOR_LEFTOVER = /^\.[_#]|^\..*\.sw[a-p]$|~$|\.pyc$|___jb_(?:tmp|old)___$|:Zone\.Identifier$/;
const ENV_FILE = /^\.env/i;
const ENV_EXAMPLE = /[._-](?:example|sample|template|dist)(?:$|\.)/i;
const KEY_STORE = /^id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?$|\.(?:p12|pfx|jks|keystore|ppk)$/i;
const MAY_HOLD_KEY = /^[^.]+$|\.(?:pem|key|p8|asc)$|(?:key|cred|secret|account).*\.(?:json|txt|ya?ml)$/i;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----[\s\S]{0,200}?[A-Za-z\d+/]{60}/;
const MAX_KEY_BYTES = 64 * 1024;

export function isJunkName(name: string): boolean {
  return JUNK_NAMES.has(name) || EDITOR_LEFTOVER.test(name) || name.startsWith(SCRATCH_PREFIX);
}

/** A virtualenv or a cache under any name, told by the marker file that its tool leaves. */
export function isGeneratedFolder(entries: Dirent[]): boolean {
  return entries.some(({ name }) => name === 'pyvenv.cfg' || name === 'CACHEDIR.TAG');
}

export function isSecretName(name: string): boolean {
  return KEY_STORE.test(name) || (ENV_FILE.test(name) && !ENV_EXAMPLE.test(name));
}

/** Never follows a link or waits on a FIFO that took the file's place after it was listed. */
export function readRegularFile(realPath: string): Buffer {
  return readFileSync(realPath, { flag: ONLY_REGULAR as unknown as string });
}

/** As `readRegularFile`, for as much as one call puts into `buffer`. */
export function readStartInto(buffer: Buffer, realPath: string): Buffer {
  const descriptor = openSync(realPath, ONLY_REGULAR);
  try {
    return buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, 0));
  } finally {
    closeSync(descriptor);
  }
}

/** A `.pem` may be a public certificate and `deploy` a key, so small files with such names are looked into. */
export function holdsPrivateKey(name: string, realPath: string, size: number): boolean {
  return size <= MAX_KEY_BYTES && MAY_HOLD_KEY.test(name) && PRIVATE_KEY.test(readRegularFile(realPath).toString());
}

/** Whether the reader would leave this file out, if it were on disk. */
export function isLeftOut({ path, bytes }: { path: string; bytes: Buffer }): boolean {
  const names = path.split('/');
  if (names.some((name) => isJunkName(name) || isSecretName(name))) return true;
  return bytes.length <= MAX_KEY_BYTES && MAY_HOLD_KEY.test(names.at(-1) ?? '') && PRIVATE_KEY.test(bytes.toString());
}
