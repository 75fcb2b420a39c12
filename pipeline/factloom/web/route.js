// The view lives in the URL's fragment, so that reload, Back and a pasted link all work, in a file too.

const KEPT = ["index", "at", "colour"];
const SCENE = ["ask", "search", "for", "community", "around", "open"];

export function current() {
  const query = new URLSearchParams(location.hash.slice(1));
  return { ...Object.fromEntries(query), open: query.getAll("open") };
}

function href(route) {
  const pairs = Object.entries(route).flatMap(([key, held]) => [held].flat().map((one) => [key, one]));
  return `#${new URLSearchParams(pairs.filter(([, one]) => one != null && one !== ""))}`;
}

const only = (keys, route = current()) => Object.fromEntries(keys.map((key) => [key, route[key]]));

export const sceneKey = (route) => href(only(["index", ...SCENE], route));

/** Another scene, in the same index and at the same time. */
export const toScene = (scene = {}) => href({ ...only(KEPT), ...scene });

/** Another panel, beside the same scene. */
export const toPanel = (panel = {}) => href({ ...only([...KEPT, ...SCENE]), ...panel });

export const toEntity = (id) => toPanel({ open: [...new Set([...current().open, id])], entity: id });

export const changed = (changes) => href({ ...current(), ...changes });

export function go(target) {
  if (new URL(target, location.href).href === location.href) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = target;
}

/** Change the view without adding a step for Back. */
export const replace = (target) => location.replace(target);
