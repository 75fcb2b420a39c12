// What several panels are made of.
import { h } from "./dom.js";
import { current, toEntity, toPanel } from "./route.js";
import { count, date, dotted, sentence, shortened, spaced, value } from "./words.js";

const QUOTE_LENGTH = 360;

export const heading = (kicker, title) => [h("p.kicker", kicker), h("h1", { dir: "auto" }, title)];
export const section = (title, items, list = "ul.rows") => items.length > 0 && [h("h2", title), h(list, items)];
export const message = (text) => sentence(text).split("`").map((part, place) => (place % 2 ? h("code", part) : part));
export const notes = (warnings) => warnings.map((warning) => h("p.note", message(warning)));
export const back = (href, text) => h("a.back", { href }, `← ${text}`);
export const entityLink = (id, name) => (id ? h("a", { href: toEntity(id) }, name) : h("span", value(name)));
export const entityChips = (entities) => entities.map(({ id, name }) => h("li", entityLink(id, name)));

export function properties(held) {
  const rows = Object.entries(held ?? {}).map(([name, one]) => [h("dt", spaced(name)), h("dd", value(one))]);
  return rows.length > 0 && h("dl.properties", rows);
}

export function toSource({ document, start, end }) {
  const { entity, tab } = current();
  return toPanel({ entity, tab, document, start, end });
}

export function quote(evidence) {
  const { text, title, document, page } = evidence;
  return h(
    "a.quote",
    { href: toSource(evidence) },
    h("span", { dir: "auto" }, shortened(text, QUOTE_LENGTH)),
    h("span.small", { title: document }, dotted(date(evidence.date), page && `page ${page}`, title ?? document)),
  );
}

/** The newest source, with the others folded away. */
export function quotes(evidence) {
  const [newest, ...others] = evidence.toReversed();
  const more = h("details", h("summary", count(others.length, "more source")));
  more.addEventListener("toggle", () => more.append(...others.map(quote)), { once: true });
  return [newest && quote(newest), others.length > 0 && more];
}

/** A list that grows by a page at a time. `load(offset)` gives the next page as `{items, total}`. */
export function growing(selector, { items, total }, load) {
  const list = h(selector, items);
  const problem = h("p.error", { role: "alert", hidden: "" });
  const button = h("button.button", { click: more });
  const update = (all) => {
    button.hidden = list.children.length >= all;
    button.textContent = `Show more (${count(all - list.children.length, "left", "left")})`;
  };
  async function more() {
    button.disabled = true;
    try {
      const page = await load(list.children.length);
      list.append(...page.items);
      update(page.total);
      problem.hidden = true;
    } catch (error) {
      Object.assign(problem, { hidden: false, textContent: sentence(error.message) });
    }
    button.disabled = false;
  }
  update(total);
  return [list, problem, button];
}
