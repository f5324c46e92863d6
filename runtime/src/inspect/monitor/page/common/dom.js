// Panels describe what they show with `html` and `svg`, and `show` changes only what differs on screen. So focus, scroll
// positions and selected text outlast a refresh. A string always becomes a text node, and is never read as markup.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

// Attributes that are `null`, `undefined` or `false` are left out, and so are such children. `key` tells an element
// from its siblings when they come and go. `style` holds CSS properties, and `on...` are event handlers.
export const html = (tag, attributes = {}, ...children) => ({ tag, attributes, children });
export const svg = (tag, attributes = {}, ...children) => ({ tag, attributes, children, namespace: SVG });

// The names of the flags that are set, as a class list.
export const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");

const isAbsent = (value) => value === null || value === undefined || value === false;
const isText = (wanted) => typeof wanted !== "object";

// What each element was last made to show.
const shown = new WeakMap();

function identity(wanted) {
  return wanted === undefined || isText(wanted) ? "text" : `${wanted.tag} ${wanted.attributes.key ?? ""}`;
}

function create(wanted) {
  if (isText(wanted)) return document.createTextNode(wanted);
  return wanted.namespace ? document.createElementNS(wanted.namespace, wanted.tag) : document.createElement(wanted.tag);
}

function setAttribute(element, name, value) {
  if (name === "key") return;
  if (name.startsWith("on")) element[name] = value || null;
  else if (name === "value" || name === "checked") element[name] = value ?? "";
  else if (name === "style") for (const property in value) element.style.setProperty(property, value[property]);
  else if (isAbsent(value)) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}

function isSelected(node) {
  const selection = getSelection();
  return selection.type === "Range" && selection.containsNode(node, true);
}

function update(node, wanted) {
  if (isText(wanted)) {
    // Selected text holds still, so that it can be copied.
    if (node.data !== String(wanted) && !isSelected(node)) node.data = wanted;
    return;
  }
  const before = shown.get(node)?.attributes ?? {};
  shown.set(node, wanted);
  // The children come first, since a list's value must be one of its options.
  show(node, wanted.children);
  for (const name in { ...before, ...wanted.attributes }) {
    const value = wanted.attributes[name];
    const current = name === "checked" ? node.checked : before[name];
    if (value !== current) setAttribute(node, name, value);
  }
}

// Makes the children of `parent` match `children`, which may be nested in arrays.
export function show(parent, ...children) {
  const spare = Map.groupBy(parent.childNodes, (node) => identity(shown.get(node)));
  const wanted = children.flat(Infinity).filter((child) => !isAbsent(child));
  const nodes = wanted.map((child) => spare.get(identity(child))?.shift() ?? create(child));
  for (const unused of [...spare.values()].flat()) unused.remove();
  let next = parent.firstChild;
  nodes.forEach((node, place) => {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
    update(node, wanted[place]);
  });
}

// Shows `shapes` in a picture of the given size.
export function draw(picture, width, height, shapes) {
  picture.setAttribute("width", width);
  picture.setAttribute("height", height);
  show(picture, shapes);
}
