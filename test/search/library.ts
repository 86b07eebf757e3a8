import { rank } from '../../daemon/search/rank.ts';
import { TextIndex } from '../../daemon/search/text-index.ts';

export function finish(steps) {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

export function put(index, name, description, body = '', audience = 'all') {
  const text = { names: [name], ref: `default/${name}`, description, body };
  finish(index.put({ key: name, fingerprint: 1, gist: 1, audience }, text));
}

export function indexOf(skills) {
  const index = new TextIndex();
  for (const skill of skills) put(index, ...skill);
  return index;
}

export function hits(index, text, { audiences = ['all'], ...options } = {}) {
  return rank(index.view(audiences), { text, limit: 10, accept: (key) => key, ...options });
}

export const names = (index, text, options) => hits(index, text, options).map((hit) => hit.found);
