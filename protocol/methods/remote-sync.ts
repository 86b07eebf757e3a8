import * as z from 'zod';
import { ERROR_CODES, type ErrorCode } from '../errors.ts';
import { method } from '../method.ts';
import { count, id, nothing, skillName, skillScope } from '../values.ts';

const MAX_BATCH = 500;

/**
 * What one daemon's sync engine and another's store exchange. Answers have schemas too, because the names and paths in
 * them end up on the asker's disk.
 */
function buildShapes() {
  const label = z
    .string()
    .max(200)
    .regex(/^\P{C}*$/u);
  const hash = z.string().regex(/^[\da-f]{64}$/);
  const shelf = z.object({ workspace: label, user: label });
  const slot = shelf.extend({ group: id, name: id, source: z.enum(['server', 'mirrored']) });
  const head = slot.extend({ contentHash: hash });
  const files = z.array(z.object({ path: z.string().max(4096), executable: z.boolean(), attachment: count }));
  const attachments = z.array(z.instanceof(Buffer)).default([]) as z.ZodType<Buffer[], Buffer[] | undefined>;
  const subskill = z.object({ id, title: z.string(), description: z.string(), entry: z.string(), off: z.boolean() });
  const error = z.object({ code: z.enum(Object.keys(ERROR_CODES) as ErrorCode[]), message: z.string() });
  const answers = {
    'registry.shelves': z.object({ shelves: z.tuple([shelf], shelf) }),
    'registry.list': z.object({ heads: z.array(head) }),
    'registry.find': z.object({ head }),
    'registry.resolved': z.object({
      skills: z.array(head.extend({ description: z.string(), subskills: z.array(subskill) })),
    }),
    'registry.files': z.object({ contents: z.tuple([files], files), attachments }),
    'registry.write': z.object({
      outcomes: z.array(z.object({ ref: z.string(), error: error.optional(), shadowedBy: z.string().optional() })),
    }),
  };
  return { hash, shelf, slot, head, files, attachments, answers };
}

type Shapes = ReturnType<typeof buildShapes>;
let built: Shapes | undefined;
export const registryShapes = (): Shapes => (built ??= buildShapes());

export type RegistryMethod = keyof Shapes['answers'];
export type WireFiles = z.output<Shapes['files']>;
type Answer<Name extends RegistryMethod> = z.output<Shapes['answers'][Name]>;

export const remoteSyncMethods = {
  'registry.shelves': method('read', () => z.strictObject({ scope: skillScope })).returns<Answer<'registry.shelves'>>(),

  /** A shelf out of the caller's reach is refused: an empty answer would read as deletions. */
  'registry.list': method('read', () => z.strictObject({ shelf: registryShapes().shelf, name: id.optional() })).returns<
    Answer<'registry.list'>
  >(),

  'registry.find': method('read', () => z.strictObject({ name: skillName, scope: skillScope.optional() })).returns<
    Answer<'registry.find'>
  >(),

  'registry.resolved': method('read', nothing).returns<Answer<'registry.resolved'>>(),

  /** The files of the first record, and of as many of the next ones as fit an answer. */
  'registry.files': method('read', () =>
    z.strictObject({ heads: z.tuple([registryShapes().head], registryShapes().head) }),
  ).returns<Answer<'registry.files'>>(),

  /** `expected` is the content hash that the record must have, if it is to exist. No `skill` removes it. */
  'registry.write': method('write', () => {
    const { slot, hash, files, attachments } = registryShapes();
    const skill = z.strictObject({ title: z.string(), files });
    const change = z.strictObject({ key: slot, expected: hash.optional(), skill: skill.optional() });
    return z.strictObject({ changes: z.array(change).max(MAX_BATCH), attachments });
  }).returns<Answer<'registry.write'>>(),
};
