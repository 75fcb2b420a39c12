// The time slider. Its stops are the dates at which a fact or a property starts or ends, then now, then all time.
import { byId, fill, h } from "./dom.js";
import { date, sentence } from "./words.js";

const MOST_STOPS = 120;
const TICK_WIDTH = 48;
const slider = byId("slider");
let stops = [];

const named = (stop) => (stop ? sentence(date(stop)) : "All time");

/** Days, or else the finest unit that leaves few enough stops. */
function datesOf(spans) {
  const bounds = spans.flatMap((span) => [span.valid_from, span.valid_to]).filter(Boolean);
  const choices = [10, 7, 4].map((length) => new Set(bounds.map((bound) => bound.slice(0, length))));
  return choices.find((dates) => dates.size <= MOST_STOPS) ?? choices.at(-1);
}

function drawTicks() {
  const last = stops.length - 1;
  const apart = (TICK_WIDTH * last) / byId("ticks").clientWidth;
  const length = stops[0]?.slice(0, 4) === stops.at(-3)?.slice(0, 4) ? 7 : 4;
  const ticks = [];
  stops.forEach((stop, place) => {
    const text = stop ? sentence(date(stop.slice(0, length))) : "All";
    const previous = ticks.at(-1) ?? { place: -Infinity };
    const isFirst = place === 0 || stop?.slice(0, length) !== stops[place - 1].slice(0, length);
    const hasRoom = Math.min(place - previous.place, last - place) >= (apart * length) / 5;
    if (!stop || (isFirst && hasRoom)) ticks.push({ text, place });
  });
  fill(byId("ticks"), ticks.map(({ text, place }) => {
    const tick = h("span", text);
    tick.style.left = `${(100 * place) / last}%`;
    return tick;
  }));
}

function showValue() {
  byId("period").value = named(stops[slider.value]);
  slider.setAttribute("aria-valuetext", named(stops[slider.value]));
}

export function setStops(spans, at) {
  const dates = datesOf(spans);
  if (at && at !== "now") dates.add(at);
  byId("time").hidden = !dates.size && !at;
  stops = [...[...dates].sort(), "now", undefined];
  slider.max = stops.length - 1;
  drawTicks();
  setTime(at);
}

export const hasStop = (at) => stops.includes(at);

export function setTime(at) {
  slider.value = stops.indexOf(at);
  showValue();
}

export function listenToSlider(onMove) {
  slider.addEventListener("input", () => {
    showValue();
    onMove(stops[slider.value]);
  });
  addEventListener("resize", drawTicks);
}
