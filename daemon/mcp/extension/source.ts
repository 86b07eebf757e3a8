import { ProtocolError, ProtocolErrorCode, type Resource } from '@modelcontextprotocol/server';
import { DIRECTORY_MIME_TYPE, type Skill, type SkillReadResult } from '@modelcontextprotocol/server/ext/skills';
import { messageOf } from '../../../protocol/errors.ts';
import { toSpecName } from '../../folders/normalise.ts';
import { pace } from '../../folders/pace.ts';
import { decodeCursor, encodeCursor, shorten, takePage } from '../../paging.ts';
import { bestTierFirst } from '../../skills/offered.ts';
import { describeResources } from '../../skills/present.ts';
import type { SkillView } from '../../skills/view.ts';
import { packageOf, readServed, type SkillPackage } from './package.ts';
import { fileUri, folderUri, parseUri } from './uri.ts';

/** Claude Code takes 100 skills and 512 KiB from a server. */
const PAGE_SKILLS = 100;
const PAGE_CHARS = 400_000;

export async function listEntries(view: SkillView, cursor?: string): Promise<{ skills: Skill[]; nextCursor?: string }> {
  const [tier = '1', name = '', lastId] = positionIn(cursor);
  const candidates = takePage(
    bestTierFirst(view, { tier: Number(tier), name }),
    (seen) => seen,
    Number.POSITIVE_INFINITY,
    PAGE_SKILLS * 5,
  );
  // Several groups may hold the name at which the last page stopped.
  const remaining = candidates.page.slice(
    Math.max(
      candidates.page.findIndex(({ record }) => record.id === lastId),
      0,
    ),
  );
  const skills: Skill[] = [];
  let chars = 0;
  let next = candidates.next;
  for (const seen of remaining) {
    const entries = (await packageOf(view, seen))?.entries ?? [];
    chars += JSON.stringify(entries).length;
    if (skills.length > 0 && (skills.length + entries.length > PAGE_SKILLS || chars > PAGE_CHARS)) {
      next = seen;
      break;
    }
    skills.push(...entries);
    await pace();
  }
  return { skills, nextCursor: next && encodeCursor(String(next.tier), next.record.name, next.record.id) };
}

/** For clients that know resources but not the extension. */
export function listResources(view: SkillView): Resource[] {
  const { page } = takePage(bestTierFirst(view), ({ record }) => record, Number.POSITIVE_INFINITY, PAGE_SKILLS);
  return page
    .filter(({ fields }) => !fields.manualOnly && !fields.pastExtensionLimits)
    .map((record) => ({
      uri: fileUri(folderUri(record), 'SKILL.md'),
      name: toSpecName(record.name),
      description: shorten(record.fields.description, 1024),
      mimeType: 'text/markdown',
    }));
}

export async function getEntry(view: SkillView, uri: string): Promise<Skill | undefined> {
  const found = await locate(view, uri);
  return found?.skill.entries.find((entry) => parseUri(entry.uri)?.path === found.path);
}

export async function readFile(view: SkillView, uri: string): Promise<SkillReadResult | undefined> {
  const found = await locate(view, uri);
  const file = found?.skill.files.find(({ path }) => path === found.path);
  return file && readServed(file);
}

export async function readDirectory(view: SkillView, uri: string): Promise<{ resources: Resource[] } | undefined> {
  const found = await locate(view, uri);
  if (!found) return undefined;
  const prefix = found.path && `${found.path}/`;
  const children = new Map<string, Resource>();
  for (const { path, mimeType, size } of await describeResources(
    found.skill.files.filter((file) => file.path.startsWith(prefix)),
  )) {
    const [name = '', ...deeper] = path.slice(prefix.length).split('/');
    const facts = deeper.length > 0 ? { mimeType: DIRECTORY_MIME_TYPE } : { mimeType, size };
    children.set(name, { uri: fileUri(found.root, prefix + name), name, ...facts });
  }
  return children.size > 0 && !uri.endsWith('/') ? { resources: [...children.values()] } : undefined;
}

async function locate(
  view: SkillView,
  uri: string,
): Promise<{ skill: SkillPackage; root: string; path: string } | undefined> {
  const address = parseUri(uri);
  const seen = address && (await view.current(() => view.winner(address.group, address.name)));
  const skill = seen && !view.offReason(seen) ? await packageOf(view, seen) : undefined;
  return address && skill && { skill, root: folderUri(address), path: address.path };
}

function positionIn(cursor: string | undefined): string[] {
  try {
    return decodeCursor(cursor, 3);
  } catch (error) {
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, messageOf(error));
  }
}
