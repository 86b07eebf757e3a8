import { type Command, InvalidArgumentError, Option } from 'commander';
import { addCommand, addGroup, remoteOption, workspaceOption } from '../command.ts';
import { shellWord } from '../doctor/finding.ts';
import { paint, plural, table } from '../terminal.ts';

export function addPlaceCommands(program: Command): void {
  addGroup(program, 'workspace', 'Name and share workspaces', addWorkspaceCommands);
  addGroup(program, 'session', "Look after agents' sessions", addSessionCommands);

  addCommand(program, {
    usage: 'import-legacy <dir>',
    summary: 'Import a home of the original Skillgesture, leaving its files as they are',
    example: 'import-legacy ~/old-skillgesture',
    async run({ call, args: [dir = ''] }) {
      const report = await call('legacy.import', { dir });
      const counts = [
        plural(report.groups, 'group'),
        plural(report.skills, 'skill'),
        plural(report.sessions, 'session'),
        plural(report.associations, 'association'),
      ];
      const kept = report.kept.length > 0 && `Already in the library, and left as they are: ${report.kept.join(', ')}`;
      return { data: report, text: () => [`Imported ${counts.join(', ')} from ${report.source}.`, kept] };
    },
  });
}

function addWorkspaceCommands(workspace: Command): void {
  addCommand(workspace, {
    usage: 'list',
    summary: "List the workspaces. This folder's is marked",
    example: 'workspace list',
    options: [workspaceOption()],
    async run({ call }) {
      const result = await call('workspace.list', {});
      const rows = result.workspaces.map(({ name, current, skills, sharedWith, linkedFolders }) => [
        `${current ? '*' : '-'} ${name}`,
        skills,
        sharedWith.join(', '),
        linkedFolders.join(', '),
      ]);
      return { data: result, text: () => table(['WORKSPACE', 'SKILLS', 'SHARED WITH', 'LINKED FOLDERS'], rows) };
    },
  });

  addCommand<{ remove?: boolean }>(workspace, {
    usage: 'link [name]',
    summary: 'Put this repository or folder in a named workspace',
    example: 'workspace link ws-platform',
    options: [new Option('--remove', 'go back to the workspace derived from the folder')],
    async run({ call, args: [name], options }) {
      if (Boolean(name) === Boolean(options.remove)) throw new InvalidArgumentError('Give a name, or --remove.');
      const result = await call('workspace.link', { name });
      const { folder, previous, leftBehind } = result;
      const left = `${plural(leftBehind, 'skill')} stayed in ${previous}. To see them here: skillgesture workspace share ${shellWord(result.workspace)} --workspace ${shellWord(previous)}`;
      return {
        data: result,
        text: () => [`${folder} is now in the workspace ${result.workspace}.`, leftBehind > 0 && left],
      };
    },
  });

  addCommand<{ revoke?: boolean; with?: string }>(workspace, {
    usage: 'share [workspace] [other]',
    summary: "Let another workspace read this one's skills. With two names, the first is shared with the second",
    example: 'workspace share ws-mobile --workspace ws-platform',
    options: [
      new Option('--with <name>', 'the workspace that may read'),
      new Option('--revoke', 'stop sharing'),
      workspaceOption(),
      remoteOption(),
    ],
    async run({ call, args, options }) {
      const names = options.with ? [...args, options.with] : args;
      if (names.length === 0 || names.length > 2) throw new InvalidArgumentError('Name the workspace to share with.');
      const result = await call('workspace.share', {
        from: names.at(-2),
        with: names.at(-1) ?? '',
        revoke: options.revoke,
      });
      return {
        data: result,
        text: () => [
          `${result.workspace} is shared with ${result.sharedWith.join(', ') || 'no other workspace'}.`,
          ...(result.warnings ?? []).map((warning) => `${paint('yellow', 'warning')}: ${warning}`),
        ],
      };
    },
  });
}

function addSessionCommands(session: Command): void {
  addCommand(session, {
    usage: 'list',
    summary: 'List the sessions and their folders',
    example: 'session list',
    async run({ call }) {
      let page = await call('session.list', {});
      const { sessions } = page;
      while (page.nextCursor) {
        page = await call('session.list', { cursor: page.nextCursor });
        sessions.push(...page.sessions);
      }
      const rows = sessions.map(({ sessionId, label, updatedAt, folders }) => [
        sessionId,
        label,
        updatedAt.slice(0, 10),
        folders.join(', '),
      ]);
      return {
        data: { sessions },
        text: () =>
          rows.length ? table(['SESSION', 'LABEL', 'UPDATED', 'FOLDERS'], rows) : ['There are no sessions.'],
      };
    },
  });

  addCommand(session, {
    usage: 'close <id>',
    summary: 'Forget a session',
    example: 'session close 6de1fdba-aec8-4dc7-b03c-1e21e1ae58ac',
    async run({ call, args: [sessionId = ''] }) {
      return { data: await call('session.close', { sessionId }), text: () => [`Closed the session ${sessionId}.`] };
    },
  });
}
