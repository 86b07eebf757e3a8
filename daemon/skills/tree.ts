import type { Tree, TreeNode, TreeSkill } from '../../protocol/methods/skill-reads.ts';
import type { Args } from '../../protocol/methods.ts';
import { decodeCursor, encodeCursor, roomFor, takePage } from '../paging.ts';
import { compareKeys } from '../registry/order.ts';
import { GLOBAL } from '../store/records.ts';
import { applicability, treeNode } from './present.ts';
import { treeKey } from './table.ts';
import type { SeenSkill, SkillView } from './view.ts';

/** The most skills in a page whose size has no other bound. */
const PAGE_SKILLS = 500;
const SUBSKILL_CHARS = 12_000;

export function skillTree(
  view: SkillView,
  { sessionId, includeDisabled = false, groupId, cursor }: Args<'skill.tree'>,
): Tree {
  const { store, groups } = view.library;
  const tree: Tree = {
    sessionId,
    sessionVersion: view.viewpoint.session?.version,
    catalogRevision: store.counter('catalogRevision'),
    associationsRevision: store.counter('associationsRevision'),
    folders: view.viewpoint.places.flatMap((place) => place.folder ?? []),
    workspace: sessionId ? undefined : view.workspace,
    groups: [],
  };
  const [fromGroup = '', fromSkill = ''] = decodeCursor(cursor, 2);
  const listed = (groupId ? [groups.require(groupId)] : groups.list()).filter(
    (group) => group.enabled || includeDisabled,
  );

  function* walk(): Generator<{ group: TreeNode; seen: SeenSkill; opensGroup: boolean }> {
    for (const group of inTitleOrder(listed).filter((candidate) => compareKeys(keyOf(candidate), fromGroup) >= 0)) {
      let opensGroup = true;
      for (const seen of view.inTreeOrder(group.id, keyOf(group) === fromGroup ? fromSkill : '')) {
        if (!includeDisabled && view.offReason(seen)) continue;
        yield { group, seen, opensGroup };
        opensGroup = false;
      }
    }
  }

  const { page, next } = takePage(
    walk(),
    ({ group, seen, opensGroup }): [TreeSkill, Tree['groups'][number]?] => {
      const skill = treeSkill(view, seen, includeDisabled);
      return opensGroup ? [skill, { ...group, skills: [] }] : [skill];
    },
    roomFor(view.caller, tree),
    PAGE_SKILLS,
  );
  for (const [skill, opened] of page) {
    if (opened) tree.groups.push(opened);
    tree.groups.at(-1)?.skills.push(skill);
  }
  tree.nextCursor = next && encodeCursor(keyOf(next.group), treeKey(next.seen.record));
  return tree;
}

function treeSkill(view: SkillView, seen: SeenSkill, includeDisabled: boolean): TreeSkill {
  const { workspace, fields } = seen.record;
  const subskills = inTitleOrder(fields.subskills.map((subskill) => treeNode(view, seen, subskill))).filter(
    (subskill) => subskill.enabled || includeDisabled,
  );
  const { page } = takePage(subskills, (subskill) => subskill, SUBSKILL_CHARS);
  return Object.assign(treeNode(view, seen), applicability(seen), {
    global: workspace === GLOBAL && fields.global,
    disableModelInvocation: fields.manualOnly || undefined,
    subskills: page,
    subskillsOmitted: subskills.length - page.length || undefined,
  });
}

function keyOf(node: TreeNode): string {
  return treeKey({ name: node.id, fields: { title: node.name } });
}

function inTitleOrder(nodes: TreeNode[]): TreeNode[] {
  const keyed = nodes.map((node) => ({ node, key: keyOf(node) }));
  return keyed.sort((a, b) => compareKeys(a.key, b.key)).map(({ node }) => node);
}
