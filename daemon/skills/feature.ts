import type { sessionMethods } from '../../protocol/methods/sessions.ts';
import type { skillReadMethods } from '../../protocol/methods/skill-reads.ts';
import type { skillWriteMethods } from '../../protocol/methods/skill-writes.ts';
import type { workspaceMethods } from '../../protocol/methods/workspaces.ts';
import type { Caller } from '../caller.ts';
import type { Library } from '../library.ts';
import type { Feature } from '../operations.ts';
import { closeSession, configureSession, listSessions, openSession } from '../registry/sessions.ts';
import { type Soon, withValue } from '../soon.ts';
import { changeAssociation, listAssociations, setAssociation } from './associations.ts';
import { completeSkill } from './complete.ts';
import { diffVersions } from './diff.ts';
import { explainSkill } from './explain.ts';
import { deleteGroup, groupIn, setGroupEnabled, upsertGroup } from './group-edits.ts';
import { nodeHistory } from './history.ts';
import { listSkills } from './list.ts';
import { getSkill, getSkillFile, readSkill } from './read.ts';
import { saveSkill } from './save.ts';
import { skillsStatus } from './status.ts';
import { setSkillEnabled } from './switch.ts';
import { skillTree } from './tree.ts';
import { deleteSkill, restoreGroup, restoreSkill } from './undo.ts';
import { upsertSkill, upsertSubskill } from './upsert.ts';
import { SkillView } from './view.ts';
import { linkWorkspace, listWorkspaces, shareWorkspace } from './workspaces.ts';

type Methods = typeof skillReadMethods & typeof skillWriteMethods & typeof sessionMethods & typeof workspaceMethods;
type OnView<Args, Result> = (view: SkillView, args: Args) => Soon<Result>;

export function createSkillsFeature(library: Library): Feature<Methods> {
  const { places, ambient } = library;

  function viewed<Args extends object, Result>(
    operation: OnView<Args, Result>,
  ): (caller: Caller, args: Args) => Soon<Result> {
    return (caller, args) =>
      withValue(SkillView.open(library, caller, (args as { sessionId?: string }).sessionId), (view) =>
        operation(view, args),
      );
  }

  function byKind<Args extends { ref: Parameters<typeof groupIn>[0] }, Result>(
    onGroup: (view: SkillView, groupId: string, args: Args) => Promise<Result>,
    onSkill: OnView<Args, Result>,
  ): (caller: Caller, args: Args) => Soon<Result> {
    return viewed((view, args) => {
      const groupId = groupIn(args.ref);
      return groupId ? onGroup(view, groupId, args) : onSkill(view, args);
    });
  }

  return {
    handlers: {
      'skill.tree': viewed(skillTree),
      'skill.read': viewed(readSkill),
      'skills.list': viewed(listSkills),
      'skills.get': viewed(getSkill),
      'skills.getFile': viewed(getSkillFile),
      'skills.complete': viewed(completeSkill),
      'skills.explain': viewed(explainSkill),
      'group.upsert': viewed(upsertGroup),
      'skill.upsert': viewed(upsertSkill),
      'subskill.upsert': viewed(upsertSubskill),
      'skills.save': viewed(saveSkill),
      'node.setEnabled': byKind(setGroupEnabled, setSkillEnabled),
      'node.delete': byKind(deleteGroup, deleteSkill),
      'node.restore': byKind(restoreGroup, restoreSkill),
      'node.history': viewed(nodeHistory),
      'node.diff': viewed(diffVersions),
      'session.open': (caller, args) => openSession(places, caller, args),
      'session.configure': (caller, args) => configureSession(places, caller, args),
      'session.list': (caller, args) => listSessions(places, caller, args),
      'session.close': (_, args) => closeSession(places, args),
      'association.set': viewed(setAssociation),
      'association.change': viewed(changeAssociation),
      'association.list': (caller, args) => listAssociations(library, caller, args),
      'workspace.list': (caller) => listWorkspaces(library, caller),
      'workspace.link': (caller, args) => linkWorkspace(library, caller, args),
      'workspace.share': (caller, args) => shareWorkspace(library, caller, args),
    },
    reload: () => ambient.reload(),
    status: async (caller) => skillsStatus(await SkillView.open(library, caller)),
  };
}
