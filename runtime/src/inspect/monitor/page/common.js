// The files of this folder are served as one script. Users' names reach the page only as text nodes and attributes.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");

function duration(ms) {
  const [value, unit] = ms >= 1000 ? [ms / 1000, "s"] : ms >= 1 ? [ms, "ms"] : [ms * 1000, "µs"];
  return `${Number(value.toPrecision(3))} ${unit}`;
}

function bytes(count) {
  if (count === null) return "n/a";
  const power = Math.min(4, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  return power === 0 ? `${count} B` : `${(count / 1024 ** power).toFixed(1)} ${"KMGT"[power - 1]}iB`;
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "11px system-ui, sans-serif";

// As much of `text` as fits in `width` pixels.
function clipped(text, width) {
  if (ruler.measureText(text).width <= width) return text;
  const letters = [...text].slice(0, Math.max(0, width / 3));
  while (letters.length > 2 && ruler.measureText(`${letters.join("")}…`).width > width) letters.pop();
  return letters.length > 2 ? `${letters.join("")}…` : "";
}

function draw(picture, width, height, shapes) {
  filled(picture, { width, height }, []).replaceChildren();
  for (const shape of shapes) picture.append(shape);
}

