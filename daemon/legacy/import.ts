import { SkillgestureError, toWireError } from '../../protocol/errors.ts';
import type { LegacyImport } from '../../protocol/methods/legacy.ts';
import type { Library } from '../library.ts';
import { type Plan, planImport, type Step } from './plan.ts';

const BATCH_STEPS = 200;
const BATCH_BYTES = 4 * 1024 * 1024;

/** One transaction, during which the daemon answers nobody. */
export async function importAtOnce(
  library: Library,
  root: string,
  alsoInTransaction: () => void,
): Promise<LegacyImport> {
  const plan = await planImport(library, root);
  await commit(library, plan, [...plan.steps, { bytes: 0, write: alsoInTransaction }]);
  return plan.report;
}

/** Agents are answered between the transactions. An import that is cut short keeps whole skills, and can be run again. */
export async function importInBatches(library: Library, root: string): Promise<LegacyImport> {
  const plan = await planImport(library, root);
  await commit(library, plan, takeBatch(plan.steps));
  try {
    while (plan.steps.length > 0) await commit(library, plan, takeBatch(plan.steps));
  } catch (error) {
    const { code, message } = toWireError(error);
    throw new SkillgestureError(code, `The import stopped partway; run it again for the rest. ${message}`);
  }
  return plan.report;
}

function takeBatch(steps: Step[]): Step[] {
  let bytes = 0;
  const last = steps.findIndex((step, index) => {
    bytes += step.bytes;
    return bytes >= BATCH_BYTES || index + 1 >= BATCH_STEPS;
  });
  return steps.splice(0, last < 0 ? steps.length : last + 1);
}

function commit({ store, places }: Library, { revision }: Plan, steps: Step[]): Promise<void> {
  return places.write(() => {
    const isNew = store.counter('catalogRevision') === 0;
    for (const { write } of steps) write();
    // Agents may hold the original's revisions, so a new library continues from them.
    if (isNew) store.advance('catalogRevision', revision);
  });
}
