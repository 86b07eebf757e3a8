import type { Problem } from '../protocol/errors.ts';
import type { SyncChange, SyncReport } from '../protocol/methods/sync.ts';
import { EXIT, type Report } from './command.ts';
import { diffLines, paint, plural, problemLine } from './terminal.ts';

/** Past this many, the lines that only repeat the summary are left to `--json`. */
const MAX_ROUTINE_LINES = 40;

/** How one command words what happened. */
export interface Wording {
  /** What a change in each direction is called once it is done, and before. */
  push: [done: string, planned: string];
  pull: [done: string, planned: string];
  /** A push of a skill that the registry lacks, if it is called something else. */
  firstPush?: Wording['push'];
  /** Why a change was left, and what would apply it. */
  held(change: SyncChange): string;
  conflict: string;
}

function verb({ action, reason, state }: SyncChange, wording: Wording): string {
  if (action === 'conflict') return 'conflict';
  if (state === 'held') return 'left';
  const first = action === 'push' && (reason === 'added' || reason === 'restored') ? wording.firstPush : undefined;
  const [done, planned] = first ?? (action === 'push' || action === 'pull' ? wording[action] : ['removed', 'remove']);
  return state === 'done' ? done : `would ${planned}`;
}

function detail(change: SyncChange, wording: Wording): string {
  const { action, reason, state, dir, shelf, savedTo, replaced } = change;
  if (action === 'conflict') {
    const why = {
      'both-changed': 'both sides changed',
      'changed-and-deleted': 'one side changed and the other is gone',
    };
    return `${why[reason as keyof typeof why] ?? 'the two are not linked, and differ'}: ${dir} and ${shelf}`;
  }
  if (state === 'held') return wording.held(change);
  if (action === 'delete-registry') return `from ${shelf}; \`skills restore\` brings it back`;
  const place = action === 'push' ? `to ${shelf}` : `${action === 'pull' ? 'to' : 'from'} ${dir}`;
  if (replaced) return `${place}, over the version pushed from ${replaced}; \`skills restore\` brings that back`;
  return savedTo ? `${place}; what was there is kept for 30 days in ${savedTo}` : place;
}

function changeLines(changes: SyncChange[], wording: Wording): string[] {
  const isRoutine = ({ state, action, diff, savedTo, replaced }: SyncChange): boolean =>
    state === 'done' && (action === 'push' || action === 'pull') && !diff && !savedTo && !replaced;
  const shown = changes.filter(isRoutine).length > MAX_ROUTINE_LINES ? changes.filter((c) => !isRoutine(c)) : changes;
  return shown.flatMap((change) => {
    const colour = change.action === 'conflict' ? 'red' : change.state === 'held' ? 'yellow' : 'green';
    const line = `${paint(colour, verb(change, wording))} ${change.ref}: ${detail(change, wording)}`;
    return change.diff ? [line, ...diffLines(change.diff)] : line;
  });
}

function problemLines(problems: Problem[]): string[] {
  // What was left out is always named. Remarks on what was stored all the same are many in a large library.
  const remarks = problems.filter(({ severity, code }) => severity === 'warning' && !code);
  const hidden = new Set(remarks.slice(MAX_ROUTINE_LINES));
  const lines = problems.filter((problem) => !hidden.has(problem)).map(problemLine);
  return hidden.size > 0 ? [...lines, `and ${plural(hidden.size, 'more warning')}; --json lists them all`] : lines;
}

function summaryLine({ path, commit, shelves, changes, unchanged, problems }: SyncReport, wording: Wording): string {
  const counts = new Map<string, number>();
  for (const change of changes) counts.set(verb(change, wording), (counts.get(verb(change, wording)) ?? 0) + 1);
  const failed = problems.filter(({ severity }) => severity === 'error').length;
  const parts = [...counts].map(([label, count]) => {
    if (label === 'conflict') return plural(count, label);
    return label.startsWith('would') ? `${label} ${count}` : `${count} ${label}`;
  });
  if (unchanged > 0) parts.push(`${unchanged} unchanged`);
  if (failed > 0) parts.push(`${failed} failed`);
  return `${paint('bold', parts.join(', ') || 'No skills')} (${[commit ? `${path} at ${commit.slice(0, 12)}` : path, ...shelves].join('; ')})`;
}

function hasFailed({ changes, problems }: Pick<SyncReport, 'changes' | 'problems'>): boolean {
  return changes.some(({ action }) => action === 'conflict') || problems.some(({ severity }) => severity === 'error');
}

function reportLines(report: SyncReport, wording: Wording): string[] {
  const advice = report.changes.some(({ action }) => action === 'conflict') ? [wording.conflict] : [];
  return [
    ...changeLines(report.changes, wording),
    ...problemLines(report.problems),
    ...advice,
    summaryLine(report, wording),
  ];
}

export function present(report: SyncReport, wording: Wording, closing?: string | false): Report {
  return {
    data: report,
    text: () => [...reportLines(report, wording), closing],
    exitCode: hasFailed(report) ? EXIT.failed : EXIT.done,
  };
}

/** `problems` are those that belong to none of the reports. */
export function presentAll(
  reports: SyncReport[],
  problems: Problem[],
  wording: Wording,
  closing?: string | false,
): Report {
  return {
    data: { reports, problems },
    text: () => [...reports.flatMap((report) => reportLines(report, wording)), ...problemLines(problems), closing],
    exitCode: [...reports, { changes: [], problems }].some(hasFailed) ? EXIT.failed : EXIT.done,
  };
}
