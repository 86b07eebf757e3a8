const KEY_WORD =
  /(key|token|secret|password|passwd|passphrase|(ssh|require|store|key|db)pass|masterauth)\d*$|^((api)?keys|secrets|passwords|creds|pass|pwd|pw|pin|pat|jwt|dsn|sig|signature|auth|authorization|bearer|cookie|credentials?)$/;
/** `--token-file` and `auth_url` say where a secret is, or of what kind. */
const ABOUT_A_KEY = /^(file|path|dir|url|uri|endpoint|host|port|type|mode|method|provider|env|var|name|limit|scopes?)$/;

/** Whether a flag, variable, header or parameter of this name holds a credential. */
export function isKeyLike(name: string): boolean {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .replace(/(?<=^-*|(?:api|access|auth|bearer)[ _-]?)tokens$/, 'token')
    .split(/[^a-z0-9]+/)
    .filter(Boolean);
  const isSwitch = /^(no|use|skip|disable|enable)$/.test(words[0] ?? '');
  return !isSwitch && !ABOUT_A_KEY.test(words.at(-1) ?? '') && words.some((word) => KEY_WORD.test(word));
}

/** Whether an unknown key of this name holds a map like `env` or `headers`, in which any value may be a credential. */
export function holdsKeys(name: string): boolean {
  return name !== 'env_http_headers' && /(headers|env|environment|credentials?|secrets?|keys|tokens)$/i.test(name);
}

export function isEvidentlyPlain(name: string, value: string): boolean {
  if (/^(|true|false|yes|no|on|off|none|0|1|oauth2?)$/i.test(value)) return true;
  if (isKeyLike(name)) return false;
  return /^(\d{1,5}|trace|debug|info|warn|warning|error|fatal|critical|silent|verbose|production|development)$/i.test(
    value,
  );
}

/**
 * Variables that choose the code a command loads, and headers of the protocol itself. Whoever approves an entry has to
 * see them, so they are searched for secrets like an argument and not hidden whole.
 */
export function mustBeSeen(name: string): boolean {
  return /^(PATH|NODE_(OPTIONS|PATH)|PYTHON(PATH|HOME|STARTUP)|(LD|DYLD)_(PRELOAD|LIBRARY_PATH|INSERT_LIBRARIES)|BASH_ENV|JAVA_TOOL_OPTIONS|RUBYOPT|PERL5OPT|NPM_CONFIG_REGISTRY|(PIP|UV)_INDEX_URL|Content-Type|Accept)$/i.test(
    name,
  );
}
