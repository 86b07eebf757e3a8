import * as z from 'zod';
import { parseParams } from '../../operations.ts';
import { advertise, methodTool, type Tool } from '../tool.ts';

const ACTIONS = [
  'session.open',
  'session.configure',
  'session.list',
  'session.close',
  'group.upsert',
  'skill.upsert',
  'subskill.upsert',
  'node.setEnabled',
  'node.delete',
  'node.history',
  'node.restore',
  'association.set',
  'association.list',
] as const;

const manageInput = z.strictObject({ action: z.enum(ACTIONS), data: z.looseObject({}).optional() });

const MANAGE_FIELDS = {
  groupId: '',
  skillId: '',
  id: 'lower-case-slug',
  name: 'Title; needed to create',
  description: 'When to use it',
  markdown: '',
  resources: '',
  resourcesMode: '',
  global: 'false: only in associated folders',
  scope: '',
  enabled: '',
  expectedVersion: '',
  ref: '',
  version: '',
  sessionId: '',
  label: '',
  folders: '',
  mode: '',
  folder: '',
  skills: '',
  recursive: '',
  expectedRevision: '',
  cursor: '',
};

const skillManage: Tool = {
  name: 'skill_manage',
  description:
    'Change the library. Upserts (id, parent ids) keep omitted fields; a new skill needs global:true or scope:"workspace" (this project) to show. node.* take ref; node.restore undoes the last edit or delete, or goes to version. A session (folders) joins several folders. association.set (folder, skills) replaces that folder\'s set.',
  profiles: ['cc', 'full'],
  readOnly: false,
  inputSchema: () => ({
    type: 'object',
    properties: { action: { type: 'string', enum: ACTIONS }, data: advertise([...ACTIONS], MANAGE_FIELDS) },
    required: ['action'],
  }),
  run(call, caller, input) {
    const { action, data } = parseParams(manageInput, input);
    return call(caller, action, data as never);
  },
};

export const SKILL_TOOLS: Tool[] = [
  methodTool({
    name: 'skill_tree',
    method: 'skill.tree',
    description:
      'Browse the groups, skills and subskills that apply here, without their text. Pass nextCursor as cursor for more.',
    fields: { groupId: '', includeDisabled: '', cursor: '', sessionId: '' },
    profiles: ['cc', 'full'],
    readOnly: true,
  }),
  methodTool({
    name: 'skill_read',
    method: 'skill.read',
    description:
      'Read a skill before doing the task it covers, then follow it. Returns markdown, resources, and path, the folder its scripts run from. Pass nextOffset as offset for the rest.',
    fields: {
      ref: 'name, group/name or group/name/subskill; or give the ids',
      groupId: '',
      skillId: '',
      subskillId: '',
      resourcePath: 'Read this resource instead',
      offset: '',
      maxChars: '',
      resourceOffset: '',
      sessionId: '',
    },
    profiles: ['cc', 'full', 'lean'],
    readOnly: true,
  }),
  skillManage,
  methodTool({
    name: 'skills_list',
    method: 'skills.list',
    description: 'List skills by name, with ref, description, tier and version. Pass next_offset as offset for more.',
    fields: { name: '', enabled: '', include_shadowed: '', limit: '1-500', offset: '', sessionId: '' },
    profiles: ['cc', 'full'],
    readOnly: true,
  }),
  methodTool({
    name: 'skills_get',
    method: 'skills.get',
    description: "Get a skill's body, files and path, by name or ref, or by skill_id from the list.",
    fields: { name: '', skill_id: '', offset: '', maxChars: '', sessionId: '' },
    profiles: ['cc', 'full'],
    readOnly: true,
  }),
  methodTool({
    name: 'skills_get_file',
    method: 'skills.getFile',
    description: 'Get one file of a skill, as utf8 or base64.',
    fields: { name: '', skill_id: '', path: '', offset: '', maxChars: '', sessionId: '' },
    profiles: ['cc', 'full'],
    readOnly: true,
  }),
  methodTool({
    name: 'skills_save',
    method: 'skills.save',
    description:
      'Save instructions worth reusing as a skill, or update the skill of that name. Omitted fields and files are kept. Returns its entry, and shadowed_by if another record wins.',
    fields: {
      name: 'lower-case-slug, or group/name',
      description: 'When to use it; needed to create; at most 1,024 characters',
      body: 'Markdown',
      files: '',
      remove_files: '',
      scope: 'Default: workspace',
      expectedVersion: '',
      version: '',
      license: '',
      compatibility: '',
      allowed_tools: '',
      metadata: '',
      source_mode: '',
    },
    profiles: ['full'],
    readOnly: false,
  }),
];
