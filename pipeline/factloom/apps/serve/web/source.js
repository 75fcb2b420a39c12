// The panel for a document, with a span highlighted.
import { h, outward } from "./dom.js";
import { back, notes, properties } from "./parts.js";
import { changed, toPanel } from "./route.js";
import { date, dotted } from "./words.js";

const CONTEXT = 4000;

export async function sourcePanel(call, route) {
  const [start, end] = [route.start, route.end].map((offset) => Math.max(0, Number.parseInt(offset, 10) || 0));
  const part = route.whole ? {} : { start: Math.max(0, start - CONTEXT), end: end + CONTEXT };
  const found = await call("document", { id: route.document, ...part });
  // Offsets count code points, and a string's own indexes count UTF-16 units.
  const characters = Array.from(found.text);
  const slice = (from, to) => characters.slice(from - found.start, to - found.start).join("");
  const [isCutAbove, isCutBelow] = [found.start > 0, found.start + characters.length < found.length];
  return [
    h(
      "div.pinned",
      back(toPanel({ entity: route.entity, tab: route.tab }), "Back"),
      h("h1.question", { dir: "auto" }, found.title ?? found.id),
      h("p.small", dotted(date(found.date), found.title && found.id)),
    ),
    found.uri && !found.uri.startsWith("file:") && h("p.small", outward(found.uri)),
    notes(found.warnings),
    properties(found.metadata),
    h(
      "p.prose",
      { dir: "auto" },
      isCutAbove && "… ",
      slice(found.start, start),
      end > start && h("mark", slice(start, end)),
      slice(Math.max(start, end), Infinity),
      isCutBelow && " …",
    ),
    (isCutAbove || isCutBelow) && h("a.button", { href: changed({ whole: 1 }) }, "Show the whole document"),
  ];
}
