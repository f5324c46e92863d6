// The table of systems and groups, with its filter and its switches.

import { byId, classes, html, show } from "../common/dom.js";
import { bytes, duration, shortWhole } from "../common/text.js";

const COLUMNS = [
  { name: "last", meaning: "Time in the latest tick in which it ran", text: (row) => duration(row.last) },
  { name: "longest", meaning: "Time in the tick in which it took longest", text: (row) => duration(row.longest) },
  { name: "total", meaning: "Time in all profiled ticks", text: (row) => duration(row.total) },
  { name: "updates", meaning: "How often it has run", text: (row) => shortWhole(row.updates) },
  { name: "entities", meaning: "What its queries match", text: (row) => row.entities !== null && shortWhole(row.entities) },
];
const MEMORY_COLUMNS = [
  { name: "last mem", meaning: "Allocated in the latest tick in which it ran", text: (row) => bytes(row.lastBytes) },
  { name: "all mem", meaning: "Allocated in all profiled ticks", text: (row) => bytes(row.totalBytes) },
];

// The keys of the folded groups. A filter has folds of its own, so that it starts with all its matches in sight.
const folds = { unfiltered: new Set(), filtered: new Set(), filter: "" };

function foldsUnder(filter) {
  if (filter !== folds.filter) folds.filtered.clear();
  folds.filter = filter;
  return filter === "" ? folds.unfiltered : folds.filtered;
}

// The rows that match the filter, with their groups and their members.
function matching(rows, filter) {
  const matches = (row) => row.depth > 0 && row.name.toLowerCase().includes(filter);
  return filter === "" ? rows : [...new Set(rows.filter((row) => row.lineage.some(matches)).flatMap((row) => row.lineage))];
}

function nameCell(row, folded, redraw) {
  const fold = () => {
    if (!folded.delete(row.key)) folded.add(row.key);
    redraw();
  };
  const label = { "aria-label": `members of ${row.name}`, "aria-expanded": String(!folded.has(row.key)) };
  return html("th", { scope: "row", style: { "--depth": row.depth } }, html("div", { class: "branch" },
    row.members === null ? html("span", { class: "fold" }) : html("button", { class: "fold", ...label, onclick: fold }),
    html("span", { class: "name", tabindex: 0, "aria-describedby": "detail" }, row.name),
    row.members !== null && html("span", { class: "members" }, row.members)));
}

function switchCell(row, flip) {
  return html("td", {}, html("input", {
    type: "checkbox",
    role: "switch",
    class: classes({ switch: true, pending: row.pending !== null }),
    "aria-label": `enable ${row.name}`,
    checked: row.pending ?? row.enabled,
    disabled: !flip,
    onchange: ({ target }) => flip(row, target.checked),
  }));
}

// `flip` is null while the switches cannot reach the program.
export function drawTree({ rows }, { pointedRow, flip, redraw }) {
  const typed = byId("filter").value.trim();
  const folded = foldsUnder(typed.toLowerCase());
  const matches = matching(rows, typed.toLowerCase());
  const visible = matches.filter((row) => !row.lineage.some((up) => up !== row && folded.has(up.key)));
  const columns = rows[0].lastBytes === null ? COLUMNS : [...COLUMNS, ...MEMORY_COLUMNS];
  const slowest = rows.reduce((most, row) => (row.members === null ? Math.max(most, row.last) : most), 1e-9);

  const drawRow = (row) => {
    const group = row.members !== null;
    const look = classes({ group, off: row.isOff, critical: !group && row.isCritical, pointed: row === pointedRow });
    const share = `${group || row.isOff ? 0 : (100 * row.last) / slowest}%`;
    return html("tr", { key: row.key, class: look, "data-key": row.key, style: { "--share": share } },
      nameCell(row, folded, redraw),
      switchCell(row, flip),
      columns.map((column, place) => html("td", { class: place === 0 && "share" }, column.text(row))));
  };
  const headings = columns.map(({ name, meaning }) => html("th", { title: meaning }, name));
  show(byId("systems-table"), html("table", { style: { "--figures": columns.length } },
    html("thead", {}, html("tr", {}, html("th", {}, "name"), html("th", {}, "on"), headings)),
    html("tbody", { id: "tree", "data-rows": true }, visible.map(drawRow))),
    matches.length === 0 && html("p", { class: "empty" }, `No system or group has “${typed}” in its name.`));
}
