import { SkillgestureError } from '../../protocol/errors.ts';
import { DEFAULT_GROUP } from '../../protocol/ids.ts';
import type { TreeNode } from '../../protocol/methods/skill-reads.ts';
import { ANYONE, type Change, GLOBAL, RecordTable, type Slot } from '../store/records.ts';
import type { Store } from '../store/store.ts';

export interface GroupFields {
  title: string;
  description: string;
  enabled: boolean;
}

const IMPLICIT_DEFAULT: TreeNode = { id: DEFAULT_GROUP, name: 'Default', description: '', enabled: true, version: 0 };

export function groupSlot(id: string): Slot {
  return { workspace: GLOBAL, user: ANYONE, group: '', name: id, source: 'server' };
}

/** Groups are namespaces shared by all workspaces. `default` is there without being stored. */
export class GroupTable extends RecordTable<GroupFields> {
  /** Committed groups, since every read and every listed skill asks for one. Callers must not change them. */
  private readonly found = new Map<string, TreeNode>();

  constructor(store: Store) {
    super(store, 'group');
    this.on('committed', ({ name }) => this.found.delete(name));
  }

  find(id: string): TreeNode | undefined {
    if (this.store.isWriting) return this.load(id);
    let group = this.found.get(id);
    if (!group) {
      group = this.load(id);
      if (group) this.found.set(id, group);
    }
    return group;
  }

  private load(id: string): TreeNode | undefined {
    const record = this.at(groupSlot(id));
    if (!record || record.deleted) return id === DEFAULT_GROUP ? IMPLICIT_DEFAULT : undefined;
    const { title, description, enabled } = record.fields;
    return { id, name: title, description, enabled, version: record.version };
  }

  require(id: string): TreeNode {
    const group = this.find(id);
    if (group) return group;
    const message = `There is no group "${id}". skill_tree lists the groups, and group.upsert makes one.`;
    throw new SkillgestureError('GROUP_NOT_FOUND', message);
  }

  /** Inside `Store.write`: makes the group if it is not there. */
  ensure(id: string, change: Change): void {
    if (!this.find(id)) this.put(groupSlot(id), { title: id, description: '', enabled: true }, change);
  }

  list(): TreeNode[] {
    const ids = new Set([DEFAULT_GROUP, ...[...this.all()].map((record) => record.name)]);
    return [...ids].flatMap((id) => this.find(id) ?? []);
  }
}
