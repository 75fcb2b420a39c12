// The page as a whole: where its data comes from, its header, and showing the view that the URL names.
import { byId, fill, h } from "./dom.js";
import { embedded } from "./embedded.js";
import { showFailure, showPanel } from "./panel.js";
import { current, go, toScene } from "./route.js";
import { server } from "./server.js";
import { clearStage, forgetScene, showStage } from "./stage.js";

const source = byId("data") ? embedded(JSON.parse(byId("data").textContent)) : server;
let typedFor = null;

function showHeader(route, names) {
  fill(byId("indexes"), names.map((name) => h("option", { value: name }, name)));
  Object.assign(byId("indexes"), { value: route.index, hidden: names.length < 2 && names[0] === route.index });
  byId("home").href = toScene();
  const words = route.ask ?? route.search ?? "";
  if (words !== typedFor && (words || typedFor)) byId("words").value = words;
  typedFor = words;
}

async function show() {
  try {
    const names = await source.indexes();
    if (!names.length) throw new Error("this server has no index yet; make one with `factloom ingest PATH`");
    const route = { index: names[0], ...current() };
    if (!source.canAsk) Object.assign(route, { search: route.search ?? route.ask, ask: undefined });
    showHeader(route, names);
    const call = source.open(route.index);
    await Promise.all([showPanel(call, route, source), showStage(call, route)]);
  } catch (error) {
    clearStage("");
    showFailure(error, source);
  }
}

/** A new question, or a return to the overview, sees what has been written since. */
function afresh(target) {
  source.forget();
  forgetScene();
  go(target);
}

if (!source.canAsk) {
  byId("ask").remove();
  byId("search").classList.add("primary");
  byId("words").placeholder = "Search for a name or some words";
}
byId("find").addEventListener("submit", (event) => {
  event.preventDefault();
  const words = byId("words").value.trim();
  if (words) afresh(toScene({ [event.submitter.name]: words, for: source.canAsk ? current().at : null }));
});
byId("home").addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  afresh(toScene());
});
byId("indexes").addEventListener("change", ({ target }) => go(toScene({ index: target.value, at: null })));
addEventListener("hashchange", show);
show();
