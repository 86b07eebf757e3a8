import { DEFAULT_GROUP } from '../../protocol/ids.ts';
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
/** A skill with more subskills than this may go on in the next page, as a group does. */
const SUBSKILL_CHARS = 12_000;
/** For the third part of a cursor. */
const CURSOR_CHARS = 500;

/** A skill, with as many of its subskills as surely fit a page. */
interface Part {
  group: TreeNode;
  seen: SeenSkill;
  skill: TreeSkill;
  opensGroup: boolean;
  /** Where its subskills begin, unless that is at the first. */
  fromSubskill: string;
}

export function skillTree(
  view: SkillView,
  { sessionId, includeDisabled = false, groupId, cursor }: Args<'skill.tree'>,
): Tree {
  const { store, groups, skills } = view.library;
  const tree: Tree = {
    sessionId,
    sessionVersion: view.viewpoint.session?.version,
    catalogRevision: store.counter('catalogRevision'),
    associationsRevision: store.counter('associationsRevision'),
    folders: view.viewpoint.places.flatMap((place) => place.folder ?? []),
    workspace: sessionId ? undefined : view.workspace,
    groups: [],
  };
  const [fromGroup = '', fromSkill = '', fromSubskill = ''] = decodeCursor(cursor, 3);
  const inUse = (): TreeNode[] =>
    [...new Set([DEFAULT_GROUP, ...view.shelves.flatMap((shelf) => [...skills.groupsOn(shelf)])])].flatMap(
      (id) => view.group(id) ?? [],
    );
  const listed = (groupId ? [groups.require(groupId)] : inUse()).filter((group) => group.enabled || includeDisabled);
  // A session's folders are named twice: for the tree, and as the skill's matches.
  const subskillRoom = SUBSKILL_CHARS - JSON.stringify(tree.folders).length / 2;

  function* walk(): Generator<Part> {
    for (const group of inTitleOrder(listed, fromGroup)) {
      const resumes = keyOf(group) === fromGroup;
      let opensGroup = true;
      for (const seen of view.inTreeOrder(group.id, resumes ? fromSkill : '')) {
        if (!includeDisabled && view.offReason(seen)) continue;
        let from = fromSubskill && resumes && treeKey(seen.record) === fromSkill ? fromSubskill : '';
        let rest = subskillNodes(view, seen, from).filter((subskill) => subskill.enabled || includeDisabled);
        do {
          const { page, next } = takePage(rest, (subskill) => subskill, subskillRoom);
          rest = rest.slice(page.length);
          yield { group, seen, skill: treeSkill(view, seen, page, rest.length), opensGroup, fromSubskill: from };
          opensGroup = false;
          from = next ? keyOf(next) : '';
        } while (from);
      }
    }
  }

  const { page, next } = takePage(
    walk(),
    ({ group, skill, opensGroup }): [TreeSkill, Tree['groups'][number]?] =>
      opensGroup ? [skill, { ...group, skills: [] }] : [skill],
    roomFor(view.caller, tree) - CURSOR_CHARS,
    PAGE_SKILLS,
  );
  for (const [skill, opened] of page) {
    if (opened) tree.groups.push(opened);
    const members = tree.groups.at(-1)?.skills ?? [];
    if (members.at(-1)?.id === skill.id) skill.subskills.unshift(...(members.pop()?.subskills ?? []));
    members.push(skill);
  }
  tree.nextCursor = next && encodeCursor(keyOf(next.group), treeKey(next.seen.record), next.fromSubskill);
  return tree;
}

function subskillNodes(view: SkillView, seen: SeenSkill, fromKey: string): TreeNode[] {
  const nodes = seen.record.fields.subskills.map((subskill) => treeNode(view, seen, subskill));
  return inTitleOrder(nodes, fromKey);
}

function treeSkill(view: SkillView, seen: SeenSkill, subskills: TreeNode[], omitted: number): TreeSkill {
  const { workspace, fields } = seen.record;
  return Object.assign(treeNode(view, seen), applicability(seen), {
    global: workspace === GLOBAL && fields.global,
    disableModelInvocation: fields.manualOnly || undefined,
    subskills,
    subskillsOmitted: omitted || undefined,
  });
}

function keyOf(node: TreeNode): string {
  return treeKey({ name: node.id, fields: { title: node.name } });
}

function inTitleOrder(nodes: TreeNode[], fromKey: string): TreeNode[] {
  const keyed = nodes.map((node) => ({ node, key: keyOf(node) })).filter(({ key }) => compareKeys(key, fromKey) >= 0);
  return keyed.sort((a, b) => compareKeys(a.key, b.key)).map(({ node }) => node);
}
