// Colours for communities or types, and the legend that explains them.
import { byId, fill, h } from "./dom.js";
import { themed } from "./look.js";
import { toScene } from "./route.js";
import { sentence, spaced } from "./words.js";

const PALETTE = ["#4c78d9", "#f08c3a", "#2fa58b", "#d9568c", "#8e6bd6", "#dcb22e", "#46b1d6", "#7fb043", "#b0714f"];
let assigned = new Map();

const paint = (dot) => dot.style.setProperty("background", assigned.get(dot.dataset.group) ?? "");

/** A swatch, which follows its group's colour from then on. */
export function dot(group) {
  const element = h("span.dot", { "data-group": group });
  paint(element);
  return element;
}

/** The largest groups get the colours, and a group keeps its colour for as long as it is among them. */
function assign(groups) {
  const kept = new Map([...assigned].filter(([group]) => groups.includes(group)));
  const free = PALETTE.filter((colour) => ![...kept.values()].includes(colour));
  assigned = new Map(groups.map((group) => [group, kept.get(group) ?? free.shift()]));
  document.querySelectorAll(".dot").forEach(paint);
}

/** Inside a community, its parts are told apart. */
function communityOf({ communities }, inside) {
  const level = communities.indexOf(inside) + 1;
  return communities[level] ?? communities[level - 1];
}

function entry(id, community) {
  // A report made of quotations is titled with a list of names, and the first is enough here.
  const name = community?.model ? community.title : community?.title.split(", ")[0];
  return h("a", { href: toScene({ community: id }), title: community?.title }, name || "Community");
}

/** Fill the legend, and return each node's colour. */
export function colour({ nodes, edges }, route, communities) {
  // Direct writes have no communities until those catch up.
  const isByType = route.colour ? route.colour === "type" : nodes.length > 0 && !communities.length;
  for (const button of byId("colouring").children) button.ariaPressed = String((button.value === "type") === isByType);
  const groupOf = (node) => (isByType ? node.type : communityOf(node, route.community));
  const groups = [...Map.groupBy(nodes.filter(groupOf), groupOf)].sort((a, b) => b[1].length - a[1].length);
  assign(groups.slice(0, PALETTE.length).map(([group]) => group));
  const named = (group) =>
    isByType ? h("span", sentence(spaced(group))) : entry(group, communities.find(({ id }) => id === group));
  fill(
    byId("legend"),
    [...assigned.keys()].map((group) => h("li", dot(group), named(group))),
    nodes.some((node) => !assigned.has(groupOf(node))) && h("li", dot(), h("span", "Other")),
    !route.at && edges.some((edge) => edge.status === "ended") && h("li", h("span.dashes"), h("span", "Ended")),
  );
  const other = themed("other");
  return new Map(nodes.map((node) => [node.id, assigned.get(groupOf(node)) ?? other]));
}
