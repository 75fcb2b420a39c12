// The view lives in the URL's fragment, so that reload, Back and a pasted link all work, in a file too.

const KEPT = ["index", "at", "colour"];
const MOST_OPEN = 6;
const SCENE = ["ask", "search", "for", "community", "around", "open"];

/** `open` lists the entities whose neighbours are drawn. The one in the panel is always among them. */
export function current() {
  const query = new URLSearchParams(location.hash.slice(1));
  const open = new Set([...query.getAll("open"), ...query.getAll("entity")]);
  return { ...Object.fromEntries(query), open: [...open] };
}

function href(route) {
  const open = route.open?.filter((id) => id !== route.entity);
  const pairs = Object.entries({ ...route, open }).flatMap(([key, held]) => [held].flat().map((one) => [key, one]));
  return `#${new URLSearchParams(pairs.filter(([, one]) => one != null && one !== ""))}`;
}

const only = (keys, route = current()) => Object.fromEntries(keys.map((key) => [key, route[key]]));

export const sceneKey = (route) => href(only(["index", ...SCENE], { ...route, open: route.open.toSorted() }));

/** Another scene, in the same index and at the same time. */
export const toScene = (scene = {}) => href({ ...only(KEPT), ...scene });

/** Another panel, beside the same scene. */
export const toPanel = (panel = {}) => href({ ...only([...KEPT, ...SCENE]), ...panel });

/** The entities opened longest ago close again, so that a long walk does not bury the drawing. */
export function toEntity(id) {
  const others = current().open.filter((other) => other !== id);
  return toPanel({ open: others.slice(1 - MOST_OPEN), entity: id });
}

export const changed = (changes) => href({ ...current(), ...changes });

export function go(target) {
  if (new URL(target, location.href).href === location.href) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = target;
}

/** Change the view without adding a step for Back. */
export const replace = (target) => location.replace(target);
