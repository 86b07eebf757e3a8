import { startMiniSearch } from '../baselines/index.mjs';
import { libraryOf } from '../support/library.mjs';
import { mean } from '../support/measure.mjs';
import { readPublicData } from '../support/public-data.mjs';

const DEPTH = 10;
const TOOL_SET = 'toole';
const SKILL_TARGETS = { 'nDCG@10': 80, 'Recall@10': 90 };
const TOOL_TARGETS = { 'nDCG@10': 55 };

const gain = (hits) => hits.reduce((sum, hit, rank) => sum + hit / Math.log2(rank + 2), 0);

/** `hits` says of each result whether it is relevant, and `wanted` is how many skills are. */
const METRICS = {
  'nDCG@10': (hits, wanted) => gain(hits) / gain(Array(Math.min(wanted, DEPTH)).fill(true)),
  'Recall@10': (hits, wanted) => hits.filter(Boolean).length / wanted,
  'Hit@1': (hits) => Number(hits[0] ?? false),
};

/** Each query with the `hits` of the product and of MiniSearch. */
async function judge(library, queries) {
  const agent = await (await library.home()).agent();
  const mini = await startMiniSearch(library, ['name', 'description']);
  const skills = Array.from({ length: library.size }, (_, index) => library.skillAt(index));
  const labels = new Map(skills.map(({ ref, label }) => [ref, label]));
  const judged = [];
  for (const { set, query, relevant } of queries) {
    const hits = (refs) => refs.map((ref) => relevant.includes(labels.get(ref)));
    const { data } = await agent.call('skills_search', { query, limit: DEPTH });
    const product = hits(data.skills.map(({ ref }) => ref));
    judged.push({ set, wanted: relevant.length, product, mini: hits((await mini.search(query)).result) });
  }
  return judged;
}

export async function quality({ library, record }) {
  const queries = readPublicData('queries.jsonl');
  const skillQueries = queries.filter(({ set }) => set !== TOOL_SET);
  const toolQueries = queries.filter(({ set }) => set === TOOL_SET);
  const judged = [...(await judge(library, skillQueries)), ...(await judge(libraryOf(TOOL_SET), toolQueries))];

  /** Each set weighs the same, however many queries it has. */
  function recordSets(title, sets, targets = {}) {
    for (const [metric, score] of Object.entries(METRICS)) {
      const ofSet = (ranker, name) =>
        mean(judged.filter(({ set }) => set === name).map((query) => score(query[ranker], query.wanted)));
      const percent = (ranker) => 100 * mean(sets.map((name) => ofSet(ranker, name)));
      const name = `${metric}, ${title}`;
      record(name, percent('product'), '%', { against: ['MiniSearch', percent('mini')] });
      if (targets[metric]) record(name, percent('product'), '%', { atLeast: targets[metric] });
    }
  }

  const skillSets = [...new Set(skillQueries.map(({ set }) => set))];
  for (const set of skillSets) recordSets(set, [set]);
  recordSets('mean of the skill sets', skillSets, SKILL_TARGETS);
  recordSets(TOOL_SET, [TOOL_SET], TOOL_TARGETS);
}
