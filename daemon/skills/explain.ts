import { messageOf } from '../../protocol/errors.ts';
import type { Candidate, Explanation } from '../../protocol/methods/skill-reads.ts';
import type { Args } from '../../protocol/methods.ts';
import { hashFiles } from '../folders/files.ts';
import { compareStanding, refOf } from '../registry/precedence.ts';
import { GLOBAL } from '../store/records.ts';
import { contentOf } from './content.ts';
import { describeRecord } from './draft.ts';
import { parseAddress, requireReadable } from './lookup.ts';
import { TIER_NAMES } from './present.ts';
import type { SkillRecord } from './table.ts';
import type { SeenSkill, SkillView } from './view.ts';

type Verdict = Pick<Candidate, 'outcome' | 'reason'>;

export async function explainSkill(view: SkillView, { name }: Args<'skills.explain'>): Promise<Explanation> {
  const address = parseAddress(view, name);
  const { groupId, skillId } = address;
  const { skills } = view.library;
  const visible = view.named(skillId);
  // The owner of the machine is also told of the other workspaces. Nobody is told of what another user has pinned.
  const shelves = view.caller.local
    ? [...skills.shelves()].filter(({ user }) => !user || user === view.caller.user)
    : view.shelves;
  const others = shelves
    .flatMap((shelf) => skills.named(shelf, skillId))
    .filter(
      (record) => !visible.some((seen) => seen.record.id === record.id) && (view.caller.local || view.rank(record)),
    );
  const candidates: Candidate[] = [];
  for (const seen of visible) {
    const differs = (await differsFromWinner(view, seen)) || undefined;
    candidates.push({
      ...identify(seen.record),
      tier: TIER_NAMES[seen.tier],
      shadowed_by: seen.shadowedBy?.id,
      ...judge(view, seen),
      differs,
    });
  }
  candidates.push(...others.map((record) => ({ ...identify(record), ...judgeUnseen(view, record) })));

  let summary: string;
  try {
    const winner = requireReadable(view, address);
    summary = `${refOf(winner.record)} is ${describeRecord(winner)}.`;
  } catch (error) {
    summary = messageOf(error);
  }
  return {
    name,
    workspace: view.workspace,
    summary,
    candidates: candidates.filter(({ ref }) => !groupId || ref.startsWith(`${groupId}/`)),
    problems: view.problemsAbout(skillId),
  };
}

export async function differsFromWinner(view: SkillView, { record, shadowedBy }: SeenSkill): Promise<boolean> {
  if (!shadowedBy || !record.fields.dir) return false;
  const stateOf = async (skill: SkillRecord): Promise<string> =>
    (skill.fields.contentHash ?? hashFiles((await contentOf(view, skill)).files)) + skill.fields.description;
  return Promise.all([record, shadowedBy].map(stateOf)).then(
    ([ours, theirs]) => ours !== theirs,
    () => true,
  );
}

function identify(record: SkillRecord): Omit<Candidate, keyof Verdict> {
  return {
    id: record.id,
    ref: refOf(record),
    name: record.name,
    source_mode: record.source,
    version: record.version,
    location: record.fields.dir ?? record.workspace,
    updatedAt: new Date(record.updatedAt).toISOString(),
  };
}

function judge(view: SkillView, seen: SeenSkill): Verdict {
  const winner = seen.shadowedBy && view.rank(seen.shadowedBy);
  if (winner) return { outcome: 'shadowed', reason: `${describeRecord(winner)} wins: ${advantage(winner, seen)}` };
  const off = view.offReason(seen);
  if (off) return { outcome: 'off', reason: `it would win, but it is ${off}` };
  const runnerUp = view.named(seen.record.name).find((other) => other.shadowedBy?.id === seen.record.id);
  const reason = runnerUp ? advantage(seen, runnerUp) : 'it is the only one of its group that applies here';
  const manual = seen.record.fields.manualOnly ? '; disable-model-invocation keeps it out of search' : '';
  return { outcome: 'wins', reason: reason + manual };
}

function advantage(winner: SeenSkill, loser: SeenSkill): string {
  if (winner.tier !== loser.tier) return `the ${TIER_NAMES[winner.tier]} tier comes before ${TIER_NAMES[loser.tier]}`;
  if (compareStanding(winner, loser) !== 0)
    return `within a tier, ${winner.record.source} comes before ${loser.record.source}`;
  return 'with the same tier and source, the latest update comes first';
}

function judgeUnseen(view: SkillView, record: SkillRecord): Verdict {
  if (record.deleted) {
    return {
      outcome: 'removed',
      reason: `${record.by} removed it through ${record.via}; \`skills restore\` brings it back`,
    };
  }
  return { outcome: 'not-applicable', reason: whyNotHere(view, record) };
}

function whyNotHere(view: SkillView, { workspace, user }: SkillRecord): string {
  if (workspace === GLOBAL)
    return 'it is not global, and this folder is not associated with it; see `skills associate`';
  if (user) return `it is pinned to you in the workspace ${workspace}, and applies only there`;
  return `it belongs to the workspace ${workspace}, which is not shared with ${view.workspace}`;
}
