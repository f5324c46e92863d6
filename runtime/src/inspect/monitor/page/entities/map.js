// The entities as points, placed by two of their fields and coloured by a third.

import { byId, html } from "../common/dom.js";
import { axisMarks, counted, rounded, whole } from "../common/text.js";
import { parentFilter } from "./list.js";
import { change, fieldName, select, selection } from "./selection.js";

const MARGIN = { left: 56, right: 14, top: 10, bottom: 24 };
const CLICK_RADIUS = 20;
const KINDS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const OTHER = "#8b949e";

// From blue to orange, both of which show on a light page and on a dark one.
const ramp = (share) => `oklch(${0.55 + 0.2 * share} 0.16 ${260 - 200 * share})`;

// Where each point was last painted.
let painted = [];

function range(numbers) {
  return numbers.reduce(([low, high], number) => [Math.min(low, number), Math.max(high, number)], [Infinity, -Infinity]);
}

// A number is coloured along a ramp, and a text by its kind.
function colouring(points) {
  const swatch = (colour, look) => html("i", { class: look, style: { "--swatch": colour } });
  const shades = points.map((point) => point[3]);
  const [low, high] = range(shades.filter((shade) => typeof shade === "number"));
  const kinds = [...new Set(shades.filter((shade) => typeof shade === "string"))].sort().slice(0, KINDS.length);
  const colourOf = (shade) => {
    if (typeof shade === "number") return ramp(high > low ? (shade - low) / (high - low) : 0.5);
    return selection.colour === null ? KINDS[0] : (KINDS[kinds.indexOf(shade)] ?? OTHER);
  };
  const key = html("p", { id: "map-key" },
    low <= high && html("span", {}, rounded(low), swatch(`linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map(ramp)})`, "ramp"), rounded(high)),
    kinds.map((kind) => html("span", {}, swatch(colourOf(kind)), kind)),
    shades.some((shade) => colourOf(shade) === OTHER) && html("span", {}, swatch(OTHER), "other"));
  return { colourOf, key };
}

// The range grows at once and shrinks only by much, so that the picture holds still while the points move.
const extents = new Map();

function extent(axis, numbers) {
  const [low, high] = range(numbers);
  const { field, from, to } = extents.get(axis) ?? {};
  const isKept = field === selection[axis] && to - from < 2 * (high - low);
  const next = isKept ? { field, from: Math.min(from, low), to: Math.max(to, high) } : { field: selection[axis], from: low, to: high };
  extents.set(axis, next);
  return next.to > next.from ? [next.from, next.to] : [next.from - 1, next.to + 1];
}

function paint(points, colourOf) {
  const canvas = byId("map");
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  const theme = (name) => getComputedStyle(canvas).getPropertyValue(name);
  const [left, right] = extent("x", points.map((point) => point[1]));
  const [top, bottom] = extent("y", points.map((point) => point[2]));
  const x = (number) => MARGIN.left + ((number - left) / (right - left)) * (width - MARGIN.left - MARGIN.right);
  const y = (number) => MARGIN.top + ((number - top) / (bottom - top)) * (height - MARGIN.top - MARGIN.bottom);

  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const mark = (number, align, textAt, line) => {
    pen.fillStyle = theme("--line");
    pen.fillRect(...line);
    pen.fillStyle = theme("--faint");
    pen.textAlign = align;
    pen.fillText(rounded(number, 6), ...textAt);
  };
  for (const at of axisMarks(left, right, width / 90)) mark(at, "center", [x(at), height - 8], [x(at), y(top), 1, y(bottom) - y(top)]);
  for (const at of axisMarks(top, bottom, height / 60)) mark(at, "right", [MARGIN.left - 8, y(at) + 4], [x(left), y(at), x(right) - x(left), 1]);

  const size = points.length > 1500 ? 4 : 7;
  painted = points.map(([id, across, down, shade]) => {
    pen.fillStyle = colourOf(shade);
    pen.fillRect(x(across) - size / 2, y(down) - size / 2, size, size);
    return { id, x: x(across), y: y(down) };
  });
  const chosen = painted.find((point) => point.id === selection.entity);
  if (chosen) {
    Object.assign(pen, { strokeStyle: theme("--ink"), lineWidth: 2 });
    pen.arc(chosen.x, chosen.y, 9, 0, 2 * Math.PI);
    pen.stroke();
  }
}

function selectNearest({ offsetX, offsetY }) {
  const distance = (point) => Math.hypot(point.x - offsetX, point.y - offsetY);
  const [nearest] = painted.filter((point) => distance(point) < CLICK_RADIUS).sort((a, b) => distance(a) - distance(b));
  if (nearest) select(nearest.id);
}

// A type that sounds like a place, or else the first with two numbers.
function guessAxes(numbers) {
  const pairs = [...Map.groupBy(numbers, (choice) => choice.type).values()].filter((fields) => fields.length > 1);
  const [x, y] = pairs.find(([{ type }]) => /pos|place|cell|loc|transform/i.test(type)) ?? pairs[0] ?? numbers;
  if (x && y) setTimeout(() => change({ x: x.key, y: y.key }));
}

export function mapPanel({ panel: { choices, points, count } }) {
  const numbers = choices.filter((choice) => choice.isNumber);
  if (selection.x === null && selection.y === null) guessAxes(numbers);
  const chooser = (axis, name, options) => html("label", {}, name,
    html("select", { id: `map-${axis}`, value: selection[axis] ?? "", onchange: ({ target }) => change({ [axis]: target.value || null }) },
      html("option", { value: "" }, "none"),
      options.map(({ key, type, label }) => html("option", { key, value: key }, fieldName(type, label)))));
  const { colourOf, key } = colouring(points);
  const shown = points.length < count ? `${whole(points.length)} of ${counted(count, "entity", "entities")}` : counted(count, "entity", "entities");
  const tools = [chooser("x", "Across", numbers), chooser("y", "Down", numbers), chooser("colour", "Colour", choices), parentFilter(), html("p", { id: "count" }, shown), key];
  if (points.length === 0) return { tools, content: html("p", { class: "empty" }, "Choose two fields that some entity has as numbers.") };
  return {
    tools,
    content: html("canvas", { id: "map", role: "img", "aria-label": "A map of the entities", onclick: selectNearest }),
    paint: () => paint(points, colourOf),
  };
}
