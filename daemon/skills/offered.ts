import { compareKeys, mergeSorted } from '../registry/order.ts';
import type { Tier } from '../registry/precedence.ts';
import { GLOBAL } from '../store/records.ts';
import type { SeenSkill, SkillView } from './view.ts';

/**
 * The winners that are on, best tier first and then by name, without those that the client loads by itself.
 * The project's own come without a walk through the global ones.
 */
export function* bestTierFirst(
  view: SkillView,
  from: { tier: number; name: string } = { tier: 1, name: '' },
): Generator<SeenSkill> {
  for (const tier of ([1, 2, 3, 4] as Tier[]).filter((candidate) => candidate >= from.tier)) {
    for (const seen of candidatesFor(view, tier, tier === from.tier ? from.name : '')) {
      if (seen.tier === tier && !seen.shadowedBy && !view.isLoadedByClient(seen.record) && !view.offReason(seen))
        yield seen;
    }
  }
}

function* candidatesFor(view: SkillView, tier: Tier, fromName: string): Generator<SeenSkill> {
  const { places } = view.viewpoint;
  if (tier === 4) return yield* view.all(fromName);
  const shelves = view.shelves.filter(({ workspace, user }) => {
    const isOwn = places.some((place) => place.workspaces.includes(workspace));
    return tier === 1 ? user : !user && workspace !== GLOBAL && isOwn === (tier === 2);
  });
  const refs = tier === 2 ? places.flatMap((place) => [...place.associated]) : [];
  const associated = [...new Set(refs.map((ref) => ref.slice(ref.indexOf('/') + 1)))].filter(
    (name) => compareKeys(name, fromName) >= 0,
  );
  const roots = view.roots.filter((root) => tier === 2 && root.policy.checkout);
  const names = mergeSorted([view.names(fromName, shelves, roots), associated.sort(compareKeys)], String);
  for (const [name = ''] of names) yield* view.named(name);
}
