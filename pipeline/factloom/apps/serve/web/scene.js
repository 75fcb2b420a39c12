// Which entities and facts a view draws, and which of them it lights up.

const OVERVIEW = 80;
const NEIGHBOURS = 24;
const AROUND_A_RESULT = 20;
const MOST_FOUND = 12;

export const answerOf = (call, route) => call("query", { text: route.ask, at: route.for });

export async function resultsOf(call, route) {
  const asked = { text: route.search, at: route.for };
  const [found, named] = await Promise.all([call("search", asked), call("entities", { ...asked, limit: 6 })]);
  const entities = new Map([...named.entities, ...found.entities].map((entity) => [entity.id, entity]));
  return { ...found, entities: [...entities.values()].slice(0, MOST_FOUND) };
}

const idsIn = (facts) => facts.flatMap((fact) => [fact.subject_id, fact.object_id]).filter(Boolean);

/** The communities are at hand already, and mostly settle it without a scan of the whole graph. */
async function isLarge(call) {
  const { communities } = await call("communities");
  const members = communities.reduce((sum, { parent, size }) => sum + (parent ? 0 : size), 0);
  return members > OVERVIEW || (await call("subgraph", { limit: OVERVIEW })).truncated;
}

/** A graph that fits is drawn whole, so that a result is seen in its place. */
async function lighting(call, entities, facts) {
  const names = [...new Set([...idsIn(facts), ...entities])];
  const asked = names.length && (await isLarge(call)) ? { names, limit: names.length + AROUND_A_RESULT } : {};
  const graph = await call("subgraph", { limit: OVERVIEW, ...asked });
  return { ...graph, lit: new Set([...names, ...facts.map((fact) => fact.id)]) };
}

async function base(call, route) {
  if (route.ask) return lighting(call, [], (await answerOf(call, route)).paths.flatMap((path) => path.facts));
  if (route.search) {
    const { entities, paths } = await resultsOf(call, route);
    return lighting(call, entities.map((entity) => entity.id), paths.flatMap((path) => path.facts));
  }
  if (route.around) return call("subgraph", { names: [route.around], limit: OVERVIEW });
  return call("subgraph", { community: route.community, limit: OVERVIEW });
}

/** The facts among exactly these entities. */
const among = (call, names, at) => call("subgraph", { names, limit: names.length, at });

export async function sceneOf(call, route) {
  const opened = route.open.map((id) => call("subgraph", { names: [id], limit: 1 + NEIGHBOURS }));
  const parts = await Promise.all([base(call, route), ...opened]);
  const ids = [...new Set(parts.flatMap((part) => part.nodes.map((node) => node.id)))];
  const { nodes, edges } = ids.length > parts[0].nodes.length ? await among(call, ids) : parts[0];
  // A link may give an entity's name in place of its id.
  const idOf = new Map(route.open.map((name, place) => [name, parts[place + 1].nodes[0].id]));
  return { nodes, edges, idOf, lit: parts[0].lit ?? new Set(), truncated: parts[0].truncated };
}

/** The ids of a scene's facts that held at a time, or null for all time. The index decides, as it does for `--at`. */
export async function heldAt(call, scene, at) {
  if (!at || !scene.nodes.length) return null;
  const { edges } = await among(call, scene.nodes.map((node) => node.id), at);
  return new Set(edges.map((edge) => edge.id));
}
