// The panel beside the graph: which one a view has, and what it shows while loading or after a failure.
import { communityPanel, homePanel } from "./communities.js";
import { byId, fill, h } from "./dom.js";
import { entityPanel } from "./entity.js";
import { back, message } from "./parts.js";
import { answerPanel, searchPanel } from "./results.js";
import { changed, go, toScene } from "./route.js";
import { sourcePanel } from "./source.js";

// The first that the view names is shown.
const PANELS = {
  document: sourcePanel,
  entity: entityPanel,
  ask: answerPanel,
  search: searchPanel,
  community: communityPanel,
};
const PATIENCE_MS = 200;
const panel = byId("panel");
const scrolled = new Map();
let shown = null;
let turn = 0;

function put(subject, content) {
  const hadFocus = panel.contains(document.activeElement);
  scrolled.set(shown, panel.scrollTop);
  shown = subject;
  fill(panel, content);
  panel.scrollTop = scrolled.get(subject) ?? 0;
  panel.querySelector("mark")?.scrollIntoView({ block: "center" });
  if (hadFocus) panel.focus({ preventScroll: true });
  document.title = [panel.querySelector("h1")?.textContent, "factloom"].filter(Boolean).join(" · ");
}

export function showFailure(error, source) {
  const retry = () => {
    source.forget();
    go(changed({}));
  };
  put(null, [
    back(toScene(), "Overview"),
    h("p.error", { role: "alert" }, message(error.message)),
    h("button.button", { click: retry }, "Try again"),
  ]);
}

export async function showPanel(call, route, source) {
  const mine = ++turn;
  const kind = Object.keys(PANELS).find((key) => route[key]);
  const subject = `${route.index} ${kind} ${route[kind]}`;
  const waiting = setTimeout(() => {
    const text = kind === "ask" ? "Looking for the answer…" : "Loading…";
    if (mine === turn && subject !== shown) put(null, h("p.loading", { role: "status" }, text));
  }, PATIENCE_MS);
  panel.ariaBusy = "true";
  try {
    const content = await (PANELS[kind] ?? homePanel)(call, route);
    if (mine === turn) put(subject, content);
  } catch (error) {
    if (mine === turn) showFailure(error, source);
  }
  clearTimeout(waiting);
  if (mine === turn) panel.ariaBusy = "false";
}
