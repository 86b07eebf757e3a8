import type { Tool } from '../tool.ts';

export const SERVER_TOOLS: Tool[] = [];
