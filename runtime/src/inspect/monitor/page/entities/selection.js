// What the reader has chosen to look at. Its fields are the parameters of the page's question to the program.

import { byId, html } from "../common/dom.js";

export const selection = {
  world: null,
  // The tick before which to look, or null for the present.
  tick: null,
  panel: "table",
  page: 0,
  search: "",
  with: "",
  without: "",
  under: null,
  open: "",
  entity: null,
  // The key of the chosen field. It is the selected entity's, or with none a singleton's.
  value: null,
  x: null,
  y: null,
  colour: null,
};

export const changes = new EventTarget();

export function change(fields) {
  Object.assign(selection, fields);
  changes.dispatchEvent(new Event("change"));
}

// Comparing one field across entities is common, so the chosen one stays chosen.
export function select(entity) {
  change({ entity, value: selection.entity === null ? null : selection.value });
  // In a narrow window the entity is shown below the list.
  byId("selected").scrollIntoView({ block: "nearest" });
}

export const titleOf = ({ id, name }) => (name === null ? id : `${name} (${id})`);

export const entityLink = (link) => html("button", { class: "link", "data-entity": link.id, onclick: () => select(link.id) }, titleOf(link));

// Such as `pos.x` or `pos[0]`.
export const fieldName = (type, label) => (label === "" || label.startsWith("[") ? `${type}${label}` : `${type}.${label}`);
