import { methodTool, type Tool } from '../tool.ts';

export const SEARCH_TOOLS: Tool[] = [
  methodTool({
    name: 'skills_search',
    description:
      'Call before starting a task, to find skills for it. Returns refs and descriptions, best first, or none. Load one that fits with skill_read.',
    profiles: ['cc', 'full', 'lean'],
    readOnly: true,
    method: 'skills.search',
    fields: { query: 'Keywords or the whole task', limit: '', sessionId: '' },
  }),
];
