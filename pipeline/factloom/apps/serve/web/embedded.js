// The source of data in an exported file: the server's verbs, answered from what the file holds.
import { searchIn } from "./matching.js";
import { canHold } from "./words.js";

/** From the first millisecond of a bound up to, but not including, its end. */
function span(bound) {
  const start = bound === "now" ? Date.now() : Date.parse(bound);
  if (Number.isNaN(start) || !/^(now|\d{4}(-\d\d){0,2}(T.+)?)$/.test(bound)) {
    throw new Error(`'${bound}' is no date; write one like 2024, 2024-03 or now`);
  }
  const stop = new Date(start);
  if (bound.length === 4) stop.setUTCFullYear(stop.getUTCFullYear() + 1);
  else if (bound.length === 7) stop.setUTCMonth(stop.getUTCMonth() + 1);
  else stop.setTime(start + (bound.length === 10 ? 86_400_000 : 1));
  return [start, stop.getTime()];
}

function holdingAt(at) {
  if (!at) return () => true;
  const [first, last = first] = at.split("..");
  const [start, stop] = [first ? span(first)[0] : -Infinity, last ? span(last)[1] : Infinity];
  return (fact) =>
    canHold(fact) &&
    (fact.start ?? -Infinity) < stop && start < (fact.stop ?? Infinity) && !(fact.merely_past && at === "now");
}

function paged(name, items, { limit = items.length, offset = 0 }) {
  return { [name]: items.slice(offset, offset + limit), total: items.length, truncated: offset + limit < items.length };
}

function table(rows, kind) {
  const found = new Map(rows.map((row) => [row.id, row]));
  return (id) => {
    if (!found.has(id)) throw new Error(`this file holds no ${kind} '${id}'; search for it, or export again`);
    return found.get(id);
  };
}

export function embedded(data) {
  const entity = table(data.entities, "entity");
  const community = table(data.communities, "community");
  const documentOf = table(data.documents, "document");
  const factsOf = new Map(data.entities.map(({ id }) => [id, []]));
  for (const fact of data.facts) {
    for (const id of new Set([fact.subject_id, fact.object_id])) factsOf.get(id)?.push(fact);
  }
  const endsOf = (fact) => (fact.object_id ? [fact.subject_id, fact.object_id] : []);
  const told = (fact) => fact.valid_from ?? fact.first_stated ?? fact.valid_to ?? "9999";

  function around(names) {
    const queues = names.map((id) => [...new Set(factsOf.get(entity(id).id).flatMap(endsOf))]);
    const turns = queues.flatMap((queue) =>
      queue.sort((a, b) => entity(b).degree - entity(a).degree).map((id, turn) => ({ id, turn })));
    return [...new Set([...names, ...turns.sort((a, b) => a.turn - b.turn).map(({ id }) => id)])];
  }

  const verbs = {
    stats: () => data.stats,
    communities: () => ({ communities: data.communities }),
    search: ({ text }) => searchIn(data, text),

    entities: ({ text, ...page }) => paged("entities", text ? searchIn(data, text).entities : data.entities, page),

    entity({ name, at, kind, ...page }) {
      const found = entity(name);
      const facts = factsOf.get(name).filter(kind ? (fact) => kind.includes(fact.kind) : canHold).filter(holdingAt(at));
      const values = Object.groupBy(facts.filter((fact) => fact.value_type), (fact) => fact.relation);
      const then = Object.entries(values).map(([key, held]) => [key, held.map((fact) => fact.object)]);
      const properties = at ? Object.fromEntries(then) : found.properties;
      return { ...found, properties, ...paged("facts", facts, page) };
    },

    history({ name, ...page }) {
      const { versions } = entity(name);
      const facts = factsOf.get(name).toSorted((a, b) => told(a).localeCompare(told(b)));
      return { versions, ...paged("facts", facts, page) };
    },

    subgraph({ names = [], community: id, limit, at }) {
      const members = id && new Set(community(id).entity_ids);
      const all = names.length ? around(names) : [...factsOf.keys()].filter((one) => !id || members.has(one));
      const ids = new Set(all.slice(0, limit));
      const edges = data.facts.filter((fact) => ids.has(fact.subject_id) && ids.has(fact.object_id));
      return { nodes: [...ids].map(entity), edges: edges.filter(holdingAt(at)), truncated: all.length > limit };
    },

    document({ id, start = 0, end }) {
      const found = documentOf(id);
      if (found.text === null) throw new Error("this text did not fit in the file; `factloom serve` shows it");
      const characters = Array.from(found.text);
      return { ...found, start, text: characters.slice(start, end).join(""), length: characters.length };
    },
  };

  return {
    canAsk: false,
    indexes: async () => [data.name],
    open: () => async (verb, args = {}) => ({ warnings: [], ...verbs[verb](args) }),
    forget() {},
  };
}
