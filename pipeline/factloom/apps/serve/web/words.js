// How numbers, dates and names are written.

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const spaced = (name) => name.replaceAll("_", " ");
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function shortened(text, most) {
  const characters = Array.from(text);
  return characters.length > most ? `${characters.slice(0, most - 1).join("").trimEnd()}…` : text;
}

export function value(held) {
  if (Array.isArray(held)) return held.map(value).join(", ");
  return typeof held === "string" ? held : JSON.stringify(held);
}

/** A bound, as precise as it was given. */
export function date(bound) {
  const parts = /^(\d{4})(?:-(\d\d))?(?:-(\d\d))?(?:T(\d\d:\d\d).*)?$/.exec(bound ?? "");
  if (!parts) return bound;
  const [, year, month, day, time] = parts;
  return [Number(day), MONTHS[month - 1], year, time && `${time} UTC`].filter(Boolean).join(" ");
}

/** The kinds of fact that never hold, each with the word that it is shown with. */
export const LABELS = { plan: "planned", claim: "claimed", denial: "denied" };
export const canHold = (fact) => !LABELS[fact.kind];

/** A fact's relation, as an arrow or a line names it. The label is never cut. */
export function relation(fact, most = Infinity) {
  return shortened(spaced(fact.relation), most) + (canHold(fact) ? "" : ` (${LABELS[fact.kind]})`);
}

export function period({ valid_from: from, valid_to: to, status, kind = "state", end_is_limit: isLimit }) {
  if (to && isLimit) return `${from ? `from ${date(from)}, ` : ""}ended by ${date(to)}`;
  if (from && kind !== "state" && (!to || to === from)) return kind === "event" ? `on ${date(from)}` : date(from);
  if (from && to) return from === to ? date(from) : `${date(from)} – ${date(to)}`;
  if (from) return status === "ended" ? `from ${date(from)}, ended` : `since ${date(from)}`;
  if (to) return `until ${date(to)}`;
  return status === "ended" ? "ended" : "";
}
