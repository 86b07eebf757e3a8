/** Stores a skill: everywhere, unless `fields` gives a scope. */
export function save(agent, id, description, fields = {}) {
  const global = fields.scope === 'workspace' ? undefined : true;
  return agent.manage('skill.upsert', { groupId: 'default', id, name: id, description, global, ...fields });
}

export async function refs(agent, query, options = {}) {
  return (await agent.ok('skills_search', { query, ...options })).skills.map((skill) => skill.ref);
}
