// The selected entity: its values, and the links and edges that lead on from it.

import { byId, html, show } from "../common/dom.js";
import { whole } from "../common/text.js";
import { change, entityLink, titleOf } from "./selection.js";
import { valueRows } from "./values.js";

const linkRow = (name, ...content) => html("tr", { key: name }, html("th", { class: "type" }, name), html("td", { class: "links" }, content));

function linkRows({ link, parent, children, childCount, edges }) {
  const listAll = () => change({ under: link.id, panel: "table", page: 0 });
  const drawEdge = ({ other, data }) => (data === null ? entityLink(other) : html("div", {}, entityLink(other), data));
  return html("tbody", { key: " links" },
    parent && linkRow("parent", entityLink(parent)),
    childCount > 0 && linkRow("children", children.map(entityLink),
      childCount > children.length && html("button", { class: "link", onclick: listAll }, `List all ${whole(childCount)}`)),
    edges.map(({ title, count, first }) => linkRow(title, first.map(drawEdge), count > first.length && `and ${whole(count - first.length)} more`)));
}

export function drawSelected({ entity }, context) {
  if (entity === null) {
    return show(byId("selected"), html("p", { class: "empty" }, "Select an entity to see its values, links and edges."));
  }
  const standing = [!entity.isEnabled && "disabled", entity.mask && `mask ${entity.mask}`].filter(Boolean).join(", ");
  const table = html("table", { key: entity.link.id, class: "fields" }, valueRows(entity.link.id, entity.values, context), linkRows(entity));
  show(byId("selected"),
    html("div", { class: "title" },
      html("h2", {}, titleOf(entity.link)),
      html("p", {}, entity.isAlive && standing),
      html("button", { onclick: () => change({ entity: null, value: null }) }, "Close")),
    html("div", { class: "scroll" }, entity.isAlive ? table : html("p", { class: "empty" }, "It is not alive at this moment.")));
}
