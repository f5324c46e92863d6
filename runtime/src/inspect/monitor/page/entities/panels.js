// The panels that are plain tables: the changes of a tick, the singletons, and the memory.

import { html } from "../common/dom.js";
import { bytes, whole } from "../common/text.js";
import { pager } from "./list.js";
import { entityLink } from "./selection.js";
import { valueRows } from "./values.js";

const heading = (...names) => html("thead", {}, html("tr", {}, names.map((name) => html("th", {}, name))));

export function changesPanel({ panel, asked }) {
  const drawRow = ({ entity, type, sentence, values: [before, after] }) => html("tr", {},
    html("td", {}, entity && entityLink(entity)),
    html("td", { title: sentence }, sentence.endsWith("is alive in only one world") ? "is alive" : (type ?? sentence.replace(/^entity \S+ /, ""))),
    html("td", {}, before),
    html("td", {}, after));
  return {
    tools: pager(asked.page, panel.hasMore, `What tick ${whole(panel.tick)} changed${asked.entity ? ` in ${asked.entity}` : ""}, page ${whole(asked.page + 1)}`),
    content: html("table", { key: "changes", class: "wrapping" }, heading("entity", "what", "before", "after"), html("tbody", {}, panel.rows.map(drawRow))),
  };
}

export function singletonsPanel({ panel }, context) {
  const table = html("table", { key: "singletons", class: "fields" }, valueRows(null, panel.values, context));
  return { content: panel.values.length > 0 ? table : html("p", { class: "empty" }, "The world has no singletons.") };
}

export function memoryPanel({ panel }) {
  const figure = (tag, text) => html(tag, { class: "figure" }, text);
  const part = (title, unit, rows) => [
    html("thead", {}, html("tr", {}, html("th", {}, title), figure("th", unit), figure("th", "memory"))),
    html("tbody", {}, rows.map(({ name, count, bytes: size }) =>
      html("tr", {}, html("td", { title: name }, name || "(no components)"), figure("td", whole(count)), figure("td", bytes(size))))),
  ];
  const tables = panel.tableCount > panel.tables.length ? `the largest of ${whole(panel.tableCount)} tables` : "table";
  return {
    tools: html("p", {}, "The values themselves, without what they own on the heap, and without spare capacity."),
    content: html("table", { key: "memory", class: "listing" }, part("type", "values", panel.types), part(tables, "entities", panel.tables)),
  };
}
