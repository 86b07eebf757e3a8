import { parentPort } from 'node:worker_threads';
import { diffPair, type TextPair } from './text-diff.ts';

const PATIENCE_MS = 1000;

parentPort?.on('message', (pair: TextPair) => parentPort?.postMessage(diffPair(pair, PATIENCE_MS)));
