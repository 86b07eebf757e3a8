#!/usr/bin/env node
import { runShim } from './run.ts';

runShim(process.argv.slice(2));
