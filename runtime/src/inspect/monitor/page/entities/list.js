// The entities that the search finds, as a table and as a tree.

import { classes, html } from "../common/dom.js";
import { counted, whole } from "../common/text.js";
import { change, entityLink, selection } from "./selection.js";

export function pager(page, hasMore, text) {
  return [
    html("button", { id: "previous-page", disabled: page === 0, onclick: () => change({ page: page - 1 }) }, "Previous"),
    html("button", { id: "next-page", disabled: !hasMore, onclick: () => change({ page: page + 1 }) }, "Next"),
    html("p", { id: "count" }, text),
  ];
}

export function parentFilter() {
  return selection.under !== null && html("button", { onclick: () => change({ under: null, page: 0 }) }, `Only the children of ${selection.under} ✕`);
}

function tools({ count, page, pageSize }) {
  const pages = Math.max(1, Math.ceil(count / pageSize));
  return [pager(page, page + 1 < pages, `${counted(count, "entity", "entities")}, page ${whole(page + 1)} of ${whole(pages)}`), parentFilter()];
}

const rowOf = (row, ...cells) => html("tr", { key: row.id, class: classes({ chosen: row.id === selection.entity, disabled: !row.isEnabled }) }, cells);
const nothing = () => html("p", { class: "empty" }, "No entity matches the search.");

export function tablePanel({ panel }) {
  const columns = [...new Set(panel.rows.flatMap((row) => row.components.map(([name]) => name)))].sort();
  const drawRow = (row) => {
    const values = new Map(row.components);
    return rowOf(row, html("td", {}, entityLink(row)),
      columns.map((name) => html("td", { key: name, title: values.get(name) }, values.has(name) && (values.get(name) ?? "✓"))));
  };
  const table = html("table", { key: "table", class: "listing" },
    html("thead", {}, html("tr", {}, html("th", {}, "entity"), columns.map((name) => html("th", { key: name }, name)))),
    html("tbody", {}, panel.rows.map(drawRow)));
  return { tools: tools(panel), content: panel.count > 0 ? table : nothing() };
}

export function treePanel({ panel }) {
  const open = new Set(selection.open.split(",").filter(Boolean));
  const fold = (id) => {
    if (!open.delete(id)) open.add(id);
    change({ open: [...open].join(",") });
  };
  const drawRow = (row) => rowOf(row,
    html("th", { scope: "row", style: { "--depth": row.depth } }, html("div", { class: "branch" },
      row.hasChildren
        ? html("button", { class: "fold", "aria-label": `children of ${row.id}`, "aria-expanded": String(open.has(row.id)), onclick: () => fold(row.id) })
        : html("span", { class: "fold" }),
      entityLink(row))),
    html("td", { class: "faint" },
      row.hasMoreChildren && [html("button", { class: "link", onclick: () => change({ under: row.id, page: 0 }) }, "List all its children"), " · "],
      row.components.map(([name]) => name).join(", ")));
  const table = html("table", { key: "tree", class: "listing tree" }, html("tbody", {}, panel.rows.map(drawRow)));
  return { tools: tools(panel), content: panel.count > 0 ? table : nothing() };
}
