import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import type { ConfigReport, ConfigReports, ConfigStep } from '../../protocol/methods/servers.ts';
import { EXIT, type Report } from '../command.ts';
import { paint, printable, problemLine } from '../terminal.ts';

const PLANNED: Partial<Record<ConfigStep['action'], string>> = {
  pushed: 'would push',
  pulled: 'would pull',
  deleted: 'would delete',
  removed: 'would remove',
};

function isTrouble({ action }: ConfigStep): boolean {
  return action === 'failed' || action === 'conflict';
}

/** `check-ignore` exits 1 for a file that is tracked or not ignored, and 128 outside a repository. */
function wouldBeCommitted(file: string): boolean {
  const real = realpathSync(file);
  const args = ['-c', 'core.fsmonitor=false', 'check-ignore', '--quiet', '--', real];
  return (
    process.getBuiltinModule('node:child_process').spawnSync('git', args, { cwd: dirname(real), stdio: 'ignore' })
      .status === 1
  );
}

function stepLine(step: ConfigStep, dryRun: boolean): string {
  const action = ((dryRun && PLANNED[step.action]) || step.action).padEnd(dryRun ? 12 : 9);
  return `  ${isTrouble(step) ? paint('red', action) : action} ${step.name}${step.notes.length > 0 ? `: ${step.notes.join(' ')}` : ''}`;
}

function reportLines({ file, project, client, steps, variables, text }: ConfigReport, dryRun: boolean): string[] {
  const isWorthALine = ({ action, notes }: ConfigStep): boolean =>
    notes.length > 0 || (action !== 'unchanged' && text === undefined);
  const unchanged = steps.filter((step) => !isWorthALine(step)).length;
  const frame = text === undefined;
  return [
    frame && `${file} (${client}${project ? `, for ${project}` : ''})`,
    ...steps.filter(isWorthALine).map((step) => stepLine(step, dryRun)),
    frame && unchanged > 0 && `  ${unchanged} unchanged`,
    frame && steps.length === 0 && '  no servers',
    variables.length > 0 && `Set these variables, which stand for secrets: ${variables.join(' ')}`,
  ].filter((line) => line !== false);
}

/** A config that is printed has stdout to itself, so that it can be redirected. */
export function configReport({ reports, problems }: ConfigReports, dryRun = false, closing?: string): Report {
  const exposed = new Set(reports.filter(({ revealed }) => revealed).map(({ file }) => file));
  const warnings = [...exposed]
    .filter(wouldBeCommitted)
    .map(
      (file) =>
        `${file} now holds secrets, and git would commit it. Add it to .gitignore, and untrack it if it is tracked.`,
    );
  for (const warning of warnings) process.stderr.write(`skillgesture: warning: ${printable(warning)}\n`);
  const failed = problems.length > 0 || reports.some(({ steps }) => steps.some(isTrouble));
  return {
    data: { reports, problems, warnings },
    exitCode: failed ? EXIT.failed : EXIT.done,
    text() {
      const lines = [...reports.flatMap((report) => reportLines(report, dryRun)), ...problems.map(problemLine)];
      const printed = reports[0]?.text;
      if (printed === undefined) return [...lines, lines.length === 0 && 'No config file was found.', closing];
      if (lines.length > 0) process.stderr.write(`${printable(lines.join('\n'))}\n`);
      return [printed];
    },
  };
}
