// The panels for an answer and for a search.
import { h } from "./dom.js";
import { entityChips, entityLink, notes, quote, section, toSource } from "./parts.js";
import { answerOf, resultsOf } from "./scene.js";
import { date, dotted, relation } from "./words.js";

const asked = (kicker, text) => [h("p.kicker", kicker), h("h1.question", { dir: "auto" }, text)];

function path({ entities, facts }) {
  let at = entities[0] === facts[0].subject ? facts[0].subject_id : facts[0].object_id;
  const start = entityLink(at, entities[0]);
  return h("li.path", start, facts.map((fact, place) => {
    const isForward = fact.subject_id === at;
    at = isForward ? fact.object_id : fact.subject_id;
    const step = isForward ? `${relation(fact)} →` : `← ${relation(fact)}`;
    return [" ", h("span.step", step), " ", entityLink(at, entities[place + 1])];
  }));
}

function cited(answer, citations) {
  return answer.split(/(\[\d+\])/).map((part, place) => {
    const number = part.slice(1, -1);
    const source = place % 2 === 1 && citations[number - 1];
    return source ? h("a.cite", { href: toSource(source), "aria-label": `Source ${number}` }, number) : part;
  });
}

export async function answerPanel(call, route) {
  const { answer, citations, paths, period, model, warnings } = await answerOf(call, route);
  const sources = citations.map((evidence, place) => h("li", h("span.cite", place + 1), quote(evidence)));
  return [
    asked(dotted("Answer", date(period), model), route.ask),
    h("p.prose.answer", { dir: "auto" }, cited(answer, citations)),
    section(paths.length > 1 ? "Paths" : "Path", paths.map(path), "ul"),
    section("Sources", sources, "ol.sources"),
    notes(warnings),
  ];
}

export async function searchPanel(call, route) {
  const { entities, passages, paths, warnings } = await resultsOf(call, route);
  const passage = (found) =>
    h("li", quote(found), found.via.length > 0 && h("p.small", `Reached through ${found.via.join(", ")}`));
  return [
    asked(dotted("Search", date(route.for)), route.search),
    notes(warnings),
    !entities.length && !passages.length && h("p.quiet", "Nothing matches. Try other words, or fewer."),
    section("Entities", entityChips(entities), "ul.chips"),
    section("Paths", paths.map(path), "ul"),
    section("Passages", passages.map(passage)),
  ];
}
