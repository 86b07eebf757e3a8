import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// A global install from a git URL runs `prepare` without having installed the build tools.
if (!existsSync('node_modules/esbuild')) {
  const flags = ['--global=false', '--prefix=.', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  execFileSync('npm', ['install', ...flags], { stdio: ['ignore', 2, 2] });
}
await import('./build.mjs');
