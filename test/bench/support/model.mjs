import { join } from 'node:path';
import { staticModelFiles } from '../../search/model-files.mjs';
import { randomNumbers, SYLLABLES, wordOfRank } from './generated.mjs';
import { writeFile } from './library.mjs';
import { sharedFolder } from './scratch.mjs';

export const DIMENSIONS = 256;
const TOKENS = 30_000;
const TRANSLATED_WORDS = 4000;
const CYRILLIC_OFFSET = 0x430 - 0x61;

/** The same words in letters that no skill has. Only the model knows that they mean the same. */
export const translated = (text) =>
  text.replace(/[a-z]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) + CYRILLIC_OFFSET));

/** Each token with the rank that seeds its vector. As in a real vocabulary, rarer words are spelt in pieces. */
function vocabulary() {
  const characters = [...'abcdefghijklmnopqrstuvwxyz0123456789'];
  const pieces = [...characters, ...SYLLABLES].flatMap((piece) => [piece, `##${piece}`]);
  const ranks = new Map([['[UNK]', 0], ['use', 0], ['when', 0], ...pieces.map((piece, at) => [piece, -1 - at])]);
  for (let rank = 1; ranks.size < TOKENS; rank++) {
    ranks.set(wordOfRank(rank), rank);
    if (rank <= TRANSLATED_WORDS) ranks.set(translated(wordOfRank(rank)), rank);
  }
  return ranks;
}

function writeModel() {
  const ranks = vocabulary();
  const values = new Float32Array(ranks.size * DIMENSIONS);
  for (const [row, rank] of [...ranks.values()].entries()) {
    const random = randomNumbers(rank);
    // Frequent words weigh less, or every text would be close to every other.
    const weight = Math.log(2 + Math.abs(rank));
    for (let column = 0; column < DIMENSIONS; column++) values[row * DIMENSIONS + column] = weight * (random() - 0.5);
  }
  const folder = sharedFolder('model');
  for (const [name, content] of Object.entries(staticModelFiles([...ranks.keys()], values))) {
    writeFile(join(folder, name), content);
  }
  return folder;
}

let written;

/** The folder of a static model of seeded numbers, which knows the words of the generated skills. */
export const generatedModel = () => (written ??= writeModel());
