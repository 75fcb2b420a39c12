// The panels for the whole index and for one community.
import { h } from "./dom.js";
import { dot } from "./legend.js";
import { back, entityChips, growing, heading, notes, section } from "./parts.js";
import { toScene } from "./route.js";
import { sceneOf } from "./scene.js";
import { count, dotted, number } from "./words.js";

const PAGE = 20;
const MOST_MEMBERS = 30;

function row({ id, title, size, summary }) {
  const link = h("a.grow", { href: toScene({ community: id }) }, title || "Community without a report");
  const members = h("span.small", { title: "Entities" }, number(size));
  return h("li", h("p.row", dot(id), link, members), h("p.clamp", summary));
}

function finding({ text, fact_ids: facts }) {
  return h("li", h("p", { dir: "auto" }, text), h("p.small", `rests on ${count(facts.length, "fact")}`));
}

function listed(title, communities) {
  const page = (offset) => ({ items: communities.slice(offset, offset + PAGE).map(row), total: communities.length });
  return communities.length > 0 && [h("h2", title), growing("ul.rows", page(0), page)];
}

export async function homePanel(call, route) {
  const [stats, { communities }] = await Promise.all([call("stats"), call("communities")]);
  const figures = ["documents", "entities", "facts"].map((name) => h("li.small", h("b", number(stats[name])), name));
  return [
    heading("Index", route.index),
    h("ul.figures", figures),
    notes(stats.warnings),
    stats.lag?.communities > 0 && h("p.note", "The communities have yet to catch up with the latest writes."),
    listed("Communities", communities.filter((community) => !community.parent)),
  ];
}

export async function communityPanel(call, route) {
  const [{ nodes }, { communities }] = await Promise.all([sceneOf(call, { ...route, open: [] }), call("communities")]);
  const community = communities.find(({ id }) => id === route.community);
  if (!community) throw new Error("this community is newer than the page; try again");
  const { title, size, summary, model, parent, rating } = community;
  const author = model ? `report by ${model}` : "report in quotations";
  // A report made of quotations may have said the same in its summary.
  const findings = community.findings.filter(({ text }) => !summary.includes(text));
  const members = entityChips(nodes.slice(0, MOST_MEMBERS));
  return [
    back(toScene({ community: parent }), parent ? "Wider community" : "All communities"),
    heading("Community", title || "Community without a report"),
    h("p.small", dotted(count(size, "entity", "entities"), summary && author, rating != null && `rated ${rating} of 10`)),
    h("p.prose", { dir: "auto" }, summary),
    section("Findings", findings.map(finding)),
    section(size > MOST_MEMBERS ? "Best-connected members" : "Members", members, "ul.chips"),
    listed("Communities within it", communities.filter((other) => other.parent === community.id)),
  ];
}
