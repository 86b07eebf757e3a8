import type { Command } from 'commander';

export function addSkillSyncCommands(_skills: Command): void {}
