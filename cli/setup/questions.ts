import { confirm, isCancel, multiselect } from '@clack/prompts';
import { SkillgestureError } from '../../protocol/errors.ts';
import type { Registration } from '../../protocol/methods/maintenance.ts';
import { printable } from '../terminal.ts';

function answered<Answer>(answer: Answer): Exclude<Answer, symbol> {
  if (isCancel(answer)) throw new SkillgestureError('INVALID_INPUT', 'Cancelled. Nothing was changed.');
  return answer as Exclude<Answer, symbol>;
}

export async function askWhether(message: string, initialValue: boolean): Promise<boolean> {
  return answered(await confirm({ message, initialValue }));
}

export async function askWhich(
  message: string,
  all: Registration[],
  proposed: Registration[],
): Promise<Registration[]> {
  const options = all.map((value) => ({ value, label: value.title, hint: printable(value.path) }));
  return answered(await multiselect({ message, options, initialValues: proposed, required: false }));
}
