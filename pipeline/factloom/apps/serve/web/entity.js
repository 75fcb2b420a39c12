// The panel for one entity: what it is, its facts with their sources, and its history.
import { h, outward } from "./dom.js";
import { dot } from "./legend.js";
import { back, entityLink, growing, heading, notes, properties, quotes, section } from "./parts.js";
import { changed, toPanel, toScene } from "./route.js";
import { LABELS, count, date, dotted, period, spaced } from "./words.js";

const PAGE = 25;

/** The entity's own name is left out where it is the subject. */
function triple(fact, id) {
  const isOwn = fact.subject_id === id;
  return [
    fact.kind !== "state" && [h("span.kind", { "data-kind": fact.kind }, LABELS[fact.kind] ?? fact.kind), " "],
    !isOwn && [entityLink(fact.subject_id, fact.subject), " "],
    h("span.quiet", spaced(fact.relation)),
    " ",
    isOwn ? entityLink(fact.object_id, fact.object) : h("span.quiet", fact.object),
    fact.status === "conflicting" && [" ", h("span.small.flag", "conflicting")],
  ];
}

/** A fact that no model has worded has a statement that only repeats its parts. */
function statement(fact) {
  const opening = LABELS[fact.kind] ? `It is ${LABELS[fact.kind]} that ` : "";
  const object = typeof fact.object === "string" ? fact.object : JSON.stringify(fact.object);
  // Python spaces JSON differently, and writes a whole float with ".0".
  const bare = (text) => text.replace(/\s|\.0\b/g, "");
  const isPlain = bare(fact.statement) === bare(`${opening}${fact.subject} ${spaced(fact.relation)} ${object}`);
  return !isPlain && h("p.statement", { dir: "auto" }, fact.statement);
}

/** A limit is always inferred, and "ended by" says so already. */
function inferredMark(fact) {
  const bounds = { valid_from: ["start", fact.start_cause], valid_to: ["end", fact.end_cause] };
  const reasons = fact.inferred
    .filter((bound) => bound === "valid_from" || !fact.end_is_limit)
    .map((bound) => bounds[bound])
    .map(([name, cause]) => `The ${name} is inferred${cause ? ` from ${cause}` : ": the text does not spell it out"}.`);
  return reasons.length > 0 && [" ", h("span.inferred", { title: reasons.join(" ") }, "inferred")];
}

function when(fact) {
  const cause = fact.end_cause ?? fact.start_cause;
  const text = dotted(period(fact), fact.uncertain && "start unknown");
  return h("span.small", { title: cause && `Inferred from ${cause}` }, text, inferredMark(fact));
}

function factRow(fact, id) {
  const line = h("p.row", h("span.grow", triple(fact, id)), when(fact));
  return h("li", line, statement(fact), properties(fact.properties), quotes(fact.evidence));
}

function historyRow(fact, id) {
  const time = period(fact) || (fact.first_stated ? `stated ${date(fact.first_stated)}` : "undated");
  const lines = [h("p.small", time, inferredMark(fact)), h("p", triple(fact, id)), statement(fact)];
  return h(fact.status === "ended" ? "li.ended" : "li", lines, properties(fact.properties), quotes(fact.evidence));
}

async function factList(selector, ask, row) {
  const page = async (offset) => {
    const { facts, total } = await ask({ limit: PAGE, offset });
    return { items: facts.map(row), total };
  };
  const first = await page(0);
  return first.total > 0 && growing(selector, first, page);
}

async function facts(call, { entity: name, at }, id) {
  const list = await factList("ul.rows", (page) => call("entity", { name, at, ...page }), (fact) => factRow(fact, id));
  return list || h("p.quiet", at ? "No fact about it held at that time." : "No fact mentions it.");
}

/** They never hold, so the slider's time has no bearing on them. */
const unheld = (call, name, page) => call("entity", { name, kind: Object.keys(LABELS), ...page });

async function said(call, { entity: name }, id) {
  const list = await factList("ul.rows", (page) => unheld(call, name, page), (fact) => factRow(fact, id));
  return list || h("p.quiet", "No plan, claim or denial mentions it.");
}

async function history(call, { entity: name }, id) {
  const ask = (page) => call("history", { name, ...page });
  const list = await factList("ol.history", ask, (fact) => historyRow(fact, id));
  const { versions } = await ask({ limit: PAGE, offset: 0 });
  const rows = versions.map((one) => h("li", h("p.small", period(one) || "undated"), properties(one.properties)));
  return [list || h("p.quiet", "No fact mentions it."), section("Versions of its properties", rows)];
}

const communityLink = ({ id, title }) => h("a", { href: toScene({ community: id }) }, dot(id), " ", title);

function sceneName({ ask, search, community }) {
  return (ask && "Answer") || (search && "Results") || (community && "Community") || "Overview";
}

export async function entityPanel(call, route) {
  const [entity, others, { communities }] = await Promise.all([
    call("entity", { name: route.entity, at: route.at, limit: PAGE, offset: 0 }),
    unheld(call, route.entity, { limit: PAGE, offset: 0 }),
    call("communities"),
  ]);
  const { id, aliases } = entity;
  const community = communities.find((one) => one.id === entity.communities[0]);
  const tab = (text, name) =>
    h("a", { href: changed({ tab: name }), "aria-current": route.tab === name ? "page" : null }, text);
  const about = [
    ["also called", dotted(...aliases)],
    ["tags", dotted(...entity.tags)],
    ["record", entity.ref && outward(entity.ref)],
    ["community", community && communityLink(community)],
  ].filter(([, held]) => held);
  return [
    back(route.around ? toScene() : toPanel(), sceneName(route)),
    heading(spaced(entity.type ?? "entity"), entity.name),
    h("p.small", `${count(entity.mentions, "mention")} in ${count(entity.documents, "document")}`),
    notes(entity.warnings),
    entity.description !== entity.content && entity.description && h("p", { dir: "auto" }, entity.description),
    entity.content && h("p.prose", { dir: "auto" }, entity.content),
    about.length > 0 && h("dl.properties", about.map(([name, held]) => [h("dt", name), h("dd", held)])),
    route.around !== id && h("a.button", { href: toScene({ around: id, entity: id }) }, "Show only its neighbours"),
    Object.keys(entity.properties).length > 0 && [h("h2", "Properties"), properties(entity.properties)],
    h(
      "nav.tabs",
      tab(dotted(count(entity.total, "fact"), date(route.at))),
      tab("History", "history"),
      (others.total > 0 || route.tab === "said") && tab("Plans, claims, denials", "said"),
    ),
    await (route.tab === "history" ? history : route.tab === "said" ? said : facts)(call, route, id),
  ];
}
