import { isId } from '../../../protocol/values.ts';
import { toSpecName } from '../../folders/normalise.ts';

const SCHEME = 'skill://';

/**
 * `skill://group/name`. The last segment must be a valid Agent Skills name, so an id that is not one
 * goes in front of the name made from it: `skill://group/周报/skill-1a2b3c4d`.
 */
export function folderUri({ group, name }: { group: string; name: string }): string {
  return SCHEME + [group, ...new Set([name, toSpecName(name)])].map(encodeURIComponent).join('/');
}

export function fileUri(folder: string, path: string): string {
  return `${folder}/${path.split('/').map(encodeURIComponent).join('/')}`;
}

/** The skill that a URI lies in, and the path within it, which is empty for the skill's own folder. */
export function parseUri(uri: string): { group: string; name: string; path: string } | undefined {
  if (!uri.startsWith(SCHEME)) return undefined;
  try {
    const [group = '', name = '', ...rest] = uri.slice(SCHEME.length).split('/').map(decodeURIComponent);
    const isWellFormed = isId(group) && isId(name) && (toSpecName(name) === name || rest.shift() === toSpecName(name));
    return isWellFormed ? { group, name, path: rest.join('/') } : undefined;
  } catch {
    return undefined;
  }
}
