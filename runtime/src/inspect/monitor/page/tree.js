// The table of systems. Its rows are kept between frames, so that focus and a click in progress survive.

const tableRows = new Map();
const folded = new Set();

function newRow(key) {
  const fold = html("button", { class: "fold", type: "button" });
  fold.onclick = () => {
    if (!folded.delete(key)) folded.add(key);
    render();
  };
  const toggle = html("input", { class: "switch", type: "checkbox", role: "switch" });
  toggle.onchange = () => flip(key, toggle.checked);
  const [name, members] = [html("span", { class: "name" }), html("span", { class: "members" })];
  const cells = [html("td", { class: "last" }), ...Array.from({ length: 5 }, () => html("td"))];
  const element = html("tr", { "data-key": key }, html("td", {}, fold, name, members), html("td", {}, toggle), ...cells);
  return { element, fold, toggle, name, members, cells };
}

// The rows that match the filter, with their groups and members; with no filter, those in no folded group.
function visibleRows(rows) {
  const wanted = byId("filter").value.toLowerCase();
  const visible = new Set();
  for (const row of rows) {
    if (wanted === "") {
      if (!row.lineage.some((up) => up !== row && folded.has(up.key))) visible.add(row);
    } else if (row.lineage.some((up) => up.depth > 0 && up.name.toLowerCase().includes(wanted))) {
      row.lineage.forEach((up) => visible.add(up));
    }
  }
  return visible;
}

function drawTree({ rows, report }) {
  const critical = new Set(report?.path.map((task) => report.tasks[task].key));
  const visible = visibleRows(rows);
  const slowest = rows.reduce((most, row) => (row.members === null ? Math.max(most, row.last) : most), 1e-9);
  const elements = rows.map((row) => {
    if (!tableRows.has(row.key)) tableRows.set(row.key, newRow(row.key));
    const { element, fold, toggle, name, members, cells } = tableRows.get(row.key);
    const group = row.members !== null;
    element.className = classes({ group, off: row.isOff, critical: !group && critical.has(row.key) });
    element.hidden = !visible.has(row);
    element.style.setProperty("--depth", row.depth);
    element.style.setProperty("--share", `${group || row.isOff ? 0 : (100 * row.last) / slowest}%`);
    filled(fold, { "aria-expanded": !folded.has(row.key), "aria-label": `members of ${row.name}` }, []);
    filled(toggle, { "aria-label": `enable ${row.name}` }, []).checked = row.pending ?? row.enabled;
    toggle.classList.toggle("pending", row.pending !== null);
    name.textContent = name.title = row.name;
    members.textContent = row.members;
    const figures = [row.last.toFixed(3), row.total.toFixed(3), row.updates, bytes(row.lastBytes), bytes(row.totalBytes)];
    [...figures, row.entities].forEach((figure, column) => (cells[column].textContent = figure));
    return element;
  });
  const body = byId("tree");
  if (body.children.length !== elements.length || elements.some((element, at) => body.children[at] !== element)) {
    body.replaceChildren(...elements);
    for (const [key, { element }] of tableRows) if (!element.isConnected) tableRows.delete(key);
  }
}

