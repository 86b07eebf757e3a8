import type { Command } from 'commander';

export function addSearchCommands(_program: Command, _skills: Command): void {}
