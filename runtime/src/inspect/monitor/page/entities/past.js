// The past of the chosen value: a plot over the kept ticks, and what last changed it.

import { byId, html, show, svg } from "../common/dom.js";
import { axisMarks, rounded, whole } from "../common/text.js";
import { fieldName } from "./selection.js";

const HEIGHT = 130;
const LEFT = 64;
const RIGHT = 16;
const TOP = 8;
const BOTTOM = 22;

function describeChange(change) {
  if (change === null) return "It has not changed in the ticks that are kept.";
  const start = `Last changed in tick ${whole(change.tick)}`;
  if (change.writer) return `${start}, by ${change.writer}.`;
  const advice = "The next change will be named for certain.";
  if (change.suspects.length === 0) return `${start}. No system declares a write of it, so a command or the program did. ${advice}`;
  if (change.suspects.length === 1) return `${start}, by the system ${change.suspects[0]}, unless a command did it. ${advice}`;
  return `${start}, by a command or one of the systems ${change.suspects.join(", ")}. ${advice}`;
}

function plot(samples, shownTick, width) {
  const numbers = samples.map(([, number]) => number).filter((number) => number !== null);
  if (numbers.length === 0) return null;
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  const [first, last] = [samples[0][0], samples.at(-1)[0]];
  const x = (tick) => LEFT + ((tick - first) / Math.max(last - first, 1)) * (width - LEFT - RIGHT);
  const y = (number) => TOP + (high > low ? (high - number) / (high - low) : 0.5) * (HEIGHT - TOP - BOTTOM);
  // The line breaks where the value is absent or no number.
  const path = samples.map(([tick, number], place) => {
    if (number === null) return "";
    return (samples[place - 1]?.[1] ?? null) === null ? `M${x(tick)} ${y(number)}h0` : `L${x(tick)} ${y(number)}`;
  });
  return svg("svg", { id: "history", width, height: HEIGHT, role: "img", "aria-label": "The value before each kept tick" },
    axisMarks(low, high, 4).map((number) => [
      svg("line", { class: "rule", x1: LEFT, x2: width - RIGHT, y1: y(number), y2: y(number) }),
      svg("text", { class: "faint", x: LEFT - 6, y: y(number) + 4, "text-anchor": "end" }, Math.abs(number) < 1e7 ? rounded(number, 6) : number.toExponential(2)),
    ]),
    axisMarks(first, last, 5).filter(Number.isInteger).map((tick) =>
      svg("text", { class: "faint", x: x(tick), y: HEIGHT - 6, "text-anchor": "middle" }, whole(tick))),
    svg("path", { class: "curve", d: path.join("") }),
    shownTick !== null && svg("line", { class: "now", x1: x(shownTick), x2: x(shownTick), y1: TOP, y2: HEIGHT - BOTTOM }));
}

function nameOfChosen({ asked, entity, panel }) {
  for (const value of entity?.values ?? panel.values ?? []) {
    const field = value.fields.find((field) => field.key === asked.value);
    if (field) return fieldName(value.name, field.label);
  }
  return asked.value.slice(asked.value.indexOf(":") + 1);
}

export function drawPast(answer) {
  const { value, asked } = answer;
  if (value === null) {
    return show(byId("past"), html("p", { class: "empty" }, "Click a field's name to plot its past, and to see what changed it."));
  }
  const wasEverThere = value.samples.some(([, number]) => number !== null) || answer.entity?.isAlive !== false;
  show(byId("past"),
    html("div", { class: "title" }, html("h2", {}, nameOfChosen(answer)), html("p", {}, "by tick")),
    plot(value.samples, asked.tick, byId("past").clientWidth),
    html("p", { id: "writer" }, wasEverThere || value.change ? describeChange(value.change) : "Its entity is not alive."));
}
