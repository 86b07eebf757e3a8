const SKILL_BYTES = 4096;
const VOCABULARY_SIZE = 40_000;
export const SYLLABLES = [...'bdfgklmnprstvz'].flatMap((consonant) => [...'aeiou'].map((vowel) => consonant + vowel));

/** Numbers in [0, 1) that depend on the seed alone. */
export function randomNumbers(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    return (Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 0) / 2 ** 32;
  };
}

export function wordOfRank(rank) {
  let word = '';
  for (let rest = rank + SYLLABLES.length; rest > 0; rest = Math.floor(rest / SYLLABLES.length)) {
    word += SYLLABLES[rest % SYLLABLES.length];
  }
  return word;
}

/** A word's frequency falls with its rank, as in real text, so an index gets both long and short posting lists. */
function words(random, count) {
  return Array.from({ length: count }, () => wordOfRank(Math.floor(VOCABULARY_SIZE ** random()))).join(' ');
}

/**
 * The same skill of about 4 KB for the same index. `probe` is text that only its body holds, and `query` twenty of
 * its words. The text is made on demand: a large benchmark process would fork slowly, and hide start-up costs.
 */
export function generatedSkill(index) {
  const random = randomNumbers(index);
  const name = `${wordOfRank(index % 4000)}-${index}`;
  const summary = words(random, 12);
  const opening = words(random, 8);
  const description = `Use when ${summary} ${words(random, 12)}.`;
  const probe = `This ends ${name}.`;
  return {
    name,
    ref: `default/${name}`,
    description,
    probe,
    query: `${summary} ${opening}`,
    text() {
      const more = randomNumbers(-index - 2);
      let text = `---\nname: ${name}\ndescription: ${description}\n---\n\n# ${opening}\n`;
      while (text.length < SKILL_BYTES - 150) text += `\n## ${words(more, 3)}\n\n${words(more, 40)}.\n`;
      return `${text}\n${probe}\n`;
    },
  };
}
