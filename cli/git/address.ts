import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { SkillgestureError } from '../../protocol/errors.ts';
import type { GitOrigin } from '../../protocol/methods/sync.ts';

const SHORTHAND = /^(?:github:|(?:www\.)?github\.com\/)?([a-z\d][\w-]*\/[\w.-]+?)(?:\.git)?(?:\/([^@]*))?(?:@(.+))?$/i;
const WEB_PAGE = /^(https?:\/\/[^/]+\/[^/]+\/.+?)(?:\/-)?\/(?:tree|blob)\/(.+)$/;
const URL_OR_SCP = /^(?:(?:https?|ssh|git|file):\/\/|[\w.-]+@[\w.-]+:|\w[\w.-]*:(?![:/]))/;

/** A token typed into a URL is used for this fetch alone, and never stored or shown. */
export function withoutCredentials(text: string): string {
  return text.replace(/(https?:\/\/)[^/\s]*@/g, '$1').replace(/(ssh:\/\/[^/:@\s]*):[^/\s]*@/g, '$1@');
}

function locate(address: string, ref: string | undefined): GitOrigin {
  const isRepository = ['.git', 'HEAD'].some((marker) => existsSync(resolve(address, marker)));
  if (isRepository || /^\.{0,2}\/|^\.\.?$/.test(address)) return { url: resolve(address) };
  const page = WEB_PAGE.exec(address.replace(/^(?:www\.)?github\.com\//, 'https://github.com/').replace(/\?.*/, ''));
  if (page) {
    const [, url = '', encoded = ''] = page;
    const rest = decodeURI(encoded);
    // Only the user can tell where a branch name with a slash in it ends.
    const pageRef = ref !== undefined && rest.startsWith(ref) ? ref : (rest.split('/')[0] ?? '');
    return { url, ref: pageRef, subfolder: rest.slice(pageRef.length) };
  }
  const short = SHORTHAND.exec(address);
  if (short) return { url: `https://github.com/${short[1]}`, subfolder: short[2], ref: short[3] };
  if (URL_OR_SCP.test(address))
    return { url: address.replace(/\/+$/, '').replace(/^(https:\/\/github\.com\/.*)\.git$/, '$1') };
  const message = `"${withoutCredentials(address)}" is not a git URL, a repository's path or GitHub's owner/repo.`;
  throw new SkillgestureError('INVALID_INPUT', message);
}

/** Reads a repository as people paste it. The flags win over a ref or a folder in the address. */
export function parseGitAddress(text: string, flags: { ref?: string; subfolder?: string }): GitOrigin {
  const [, address = '', fragment] = (!existsSync(text) && /^(.+)#([^#]+)$/.exec(text.trim())) || ['', text.trim()];
  const found = locate(address, flags.ref);
  const subfolder = (flags.subfolder ?? found.subfolder ?? '')
    .replace(/(?:^|\/)skill\.md$/i, '')
    .split('/')
    .filter((part) => part !== '' && part !== '.')
    .join('/');
  return { url: found.url, ref: flags.ref ?? fragment ?? found.ref, subfolder: subfolder || undefined };
}

/** The URL under which a repository that was named like this is remembered, if the text names one. */
export function urlOf(text: string): string | undefined {
  try {
    return withoutCredentials(parseGitAddress(text, {}).url);
  } catch {
    return undefined;
  }
}
