/** Each letter, then those that often follow it in English words. That is under half of all pairs. */
const FOLLOWERS =
  'abcdfgiklmnprstuvwxy baceilorstu cacehiklorstuy dabdefgilorsuy eabcdefghijlmnopqrstuvwxy faefilorstuy gaeghilnorsu ' +
  'haeimortu iabcdefgklmnoprstvxz jaeosu kaeins lacdefiklmopstuvy mabcdeilmopsu nabcdefgiklmnopstuvy ' +
  'oabcdefgiklmnoprstuvwx pacdehiloprstuy qu rabcdefgiklmnoprstuvwy sacdefhiklmnopstuwy tacdefghilmoprstuwy ' +
  'uabcdefgilmnprst vaeio waehinors xaceipt yceilmnps zaei';
const COMMON_PAIRS = new Set(FOLLOWERS.split(' ').flatMap(([first, ...next]) => next.map((each) => first + each)));

/** A word in any case, or a number. Random text falls into many short ones. */
const WORD = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const HEX_OR_UUID = /(?=[a-f]{0,19}\d)[\da-f]{20}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
const HYPHENATED_NAME = /^[a-z\d]{1,15}([-_][a-z\d]{1,15}){2,}$/;

/** Whether a text of 16 characters or more reads as a generated token, and not as words joined into a name. */
export function looksRandom(text: string): boolean {
  if (HEX_OR_UUID.test(text)) return true;
  const plain = text.replace(/%[\dA-F]{2}/gi, '-');
  const words = [...plain.matchAll(WORD)];
  let odd = 0;
  for (const [position, { 0: word, index }] of words.entries()) {
    const before = words[position - 1];
    const isJoined = before !== undefined && before.index + before[0].length === index;
    if (isJoined && !/^[A-Z][a-z]{2}/.test(word)) odd++;
    const letters = /^\d/.test(word) ? '' : word.toLowerCase();
    for (let at = 2; at <= letters.length; at++) if (!COMMON_PAIRS.has(letters.slice(at - 2, at))) odd++;
  }
  return odd >= Math.min(text.length, 50) * leastOddShare(text);
}

/** An abbreviation or two can make up much of a short text, a package's name or a path. */
function leastOddShare(text: string): number {
  if (text.length < 24 || HYPHENATED_NAME.test(text)) return 0.38;
  return text.includes('/') ? 0.27 : 0.2;
}
