// The fields of components and singletons, which can be chosen for a plot, followed, and edited.

import { byId, classes, html } from "../common/dom.js";
import { put, warn } from "../common/program.js";
import { change, entityLink, fieldName, selection } from "./selection.js";

// The field that is being edited: its `owner` and `key`, the `text` that it had, and why the last try was refused.
let editing = null;

async function submit(owner, field, text, redraw) {
  try {
    const { waits } = await put("inspect/edit", { entity: owner, field: field.key, label: field.label, text });
    if (waits) warn("The edit was made within a tick, so it waits for the end of that tick.");
    editing = null;
    change({});
  } catch (error) {
    if (editing) editing.refusal = `Not changed: ${error.message}.`;
    redraw();
  }
}

function editor(owner, field, name, redraw) {
  const onkeydown = ({ key, target }) => {
    if (key === "Enter") submit(owner, field, target.value, redraw);
    if (key === "Escape") {
      editing = null;
      redraw();
    }
  };
  return [
    html("input", { id: "editor", type: "text", "aria-label": `new ${name}`, value: editing.text, onkeydown }),
    html("p", { class: classes({ refusal: editing.refusal }), role: "status" }, editing.refusal ?? "Enter changes it, and Escape leaves it."),
  ];
}

function fieldRow(owner, value, field, { mayEdit, redraw }) {
  const name = fieldName(value.name, field.label);
  const isEditable = mayEdit && value.isEditable;
  const isChosen = selection.entity === owner && selection.value === field.key;
  const choose = () => change({ entity: owner, value: isChosen ? null : field.key });
  const edit = () => {
    editing = { owner, key: field.key, text: field.text };
    redraw();
    byId("editor").select();
    byId("editor").focus();
  };
  const shown = html("div", { class: "cell" },
    field.link ? entityLink(field.link) : html("span", { class: "text" }, field.text),
    isEditable && html("button", { class: "link edit", "aria-label": `edit ${name}`, onclick: edit }, "edit"));
  return html("tr", { key: field.key, class: classes({ chosen: isChosen }), "data-field": name },
    html("th", { scope: "row" }, html("button", { class: "link", title: "Plot its past", "aria-pressed": String(isChosen), onclick: choose }, name)),
    html("td", {}, isEditable && editing?.owner === owner && editing.key === field.key ? editor(owner, field, name, redraw) : shown));
}

// A group of rows for each of `values`. `owner` is the id of their entity, or null for singletons.
export function valueRows(owner, values, context) {
  return values.map((value) => html("tbody", { key: value.name },
    (value.fields.length === 0 || value.note || value.isState) &&
      html("tr", { key: "" }, html("th", { class: "type" }, value.name), html("td", { class: "faint" }, value.note ?? (value.isState && "a state"))),
    value.fields.map((field) => fieldRow(owner, value, field, context))));
}
