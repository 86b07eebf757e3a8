import type { Tool } from '../tool.ts';

export const SEARCH_TOOLS: Tool[] = [];
