import { Option } from 'commander';
import type { SkillScope } from '../protocol/hello.ts';
import { toId } from '../protocol/ids.ts';
import { scopeOption } from './command.ts';

export interface SyncFlags {
  scope?: SkillScope;
  group?: string;
  dryRun?: boolean;
  prune?: boolean;
  prefer?: 'local' | 'registry';
}

export const dryRunOption = (): Option => new Option('--dry-run', 'print the plan and change nothing');
export const pruneOption = (description: string): Option => new Option('--prune', description);
export const preferOption = (description = 'settle conflicts in favour of this side'): Option =>
  new Option('--prefer <side>', description).choices(['local', 'registry']);

export function destinationOptions(byDefault = 'the record that the folder is linked to, else workspace'): Option[] {
  return [
    scopeOption(`where the skills go (default: ${byDefault})`),
    new Option('--group <id>', 'the group that they go in').argParser(toId),
  ];
}
