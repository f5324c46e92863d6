// The dependency graph, from top to bottom. A barrier is a bar across it: all above it ends before anything below starts.

// Puts each task in the first row below its waits that has room, as near under them as it can. Times play no part, so
// the picture holds still.
function layOut(tasks, columns) {
  const places = [];
  const rows = [];
  let floor = 0;
  for (const task of tasks) {
    if (task.barrier) {
      places.push({ row: rows.length, column: 0 });
      floor = rows.push(null);
      continue;
    }
    const above = task.waits.map((wait) => places[wait.on]);
    let row = above.reduce((lowest, place) => Math.max(lowest, place.row + 1), floor);
    while (rows[row]?.length === 0) row += 1;
    const free = (rows[row] ??= [...Array(columns).keys()]);
    const ideal = above.reduce((sum, place) => sum + place.column, 0) / Math.max(above.length, 1);
    const column = free.reduce((best, other) => (Math.abs(other - ideal) < Math.abs(best - ideal) ? other : best));
    free.splice(free.indexOf(column), 1);
    places.push({ row, column });
  }
  return { places, isBarrier: rows.map((row) => row === null) };
}

function drawGraph({ report, rows }) {
  const picture = byId("graph");
  const width = picture.parentElement.clientWidth;
  const [margin, gutter, gap, boxHeight, barHeight] = [14, 14, 20, 30, 18];
  const columns = Math.max(1, Math.floor((width - 2 * margin) / 120));
  const { places, isBarrier } = layOut(report.tasks, columns);
  const used = places.reduce((most, place) => Math.max(most, place.column + 1), 1);
  const pitch = Math.min(220, (width - 2 * margin + gutter) / used);
  const left = (width - pitch * used + gutter) / 2;
  const tops = [2];
  isBarrier.forEach((bar, row) => tops.push(tops[row] + (bar ? barHeight : boxHeight) + (bar || isBarrier[row + 1] ? 12 : gap)));
  const boxes = places.map(({ row, column }) =>
    isBarrier[row]
      ? { x: margin, y: tops[row], width: width - 2 * margin, height: barHeight }
      : { x: left + column * pitch, y: tops[row], width: pitch - gutter, height: boxHeight });

  const before = new Map(report.path.map((task, at) => [task, report.path[at - 1]]));
  const off = new Set(rows.filter((row) => row.isOff).map((row) => row.key));
  const edge = (from, to, type) => {
    const [a, b] = [boxes[from], boxes[to]];
    const middle = (box, other) => (box.height === barHeight ? other.x + other.width / 2 : box.x + box.width / 2);
    const [x1, y1, x2, y2] = [middle(a, b), a.y + a.height, middle(b, a), b.y];
    const bend = (ax, ay, bx, by) => `C${ax} ${ay + (by - ay) * 0.7} ${bx} ${by - (by - ay) * 0.7} ${bx} ${by}`;
    // An edge that skips rows runs between two columns, so that it does not seem to touch what it passes.
    const [upper, lower] = [tops[places[from].row + 1], Math.max(y2 - gap, tops[places[from].row + 1])];
    const lane = x2 + (x1 > x2 ? pitch : -pitch) / 2;
    const route = places[to].row === places[from].row + 1
      ? bend(x1, y1, x2, y2)
      : `${bend(x1, y1, lane, upper)}V${lower}${bend(lane, lower, report.tasks[to].barrier ? lane : x2, y2)}`;
    const look = classes({ wait: true, critical: before.get(to) === from });
    return svg("g", { class: look, "data-from": from, "data-to": to },
      svg("path", { d: `M${x1} ${y1}${route}` }),
      svg("text", { x: x2 + 6, y: y2 - 6 }, clipped(type, pitch)));
  };
  const edges = report.tasks.flatMap((task, to) => {
    const crossesBarrier = task.waits.length === 0 && before.get(to) !== undefined;
    return crossesBarrier ? [edge(before.get(to), to, "")] : task.waits.map((wait) => edge(wait.on, to, wait.type));
  });
  const nodes = report.tasks.map(({ name, key, barrier, time }, task) => {
    const { x, y, width } = boxes[task];
    const look = classes({ task: true, barrier, critical: before.has(task), idle: time === null || off.has(key) });
    const cost = time === null ? "" : duration(time);
    return svg("g", { class: look, "data-task": task, "data-key": key },
      svg("rect", { ...boxes[task], rx: 4 }),
      svg("text", { x: x + 6, y: y + 13 }, clipped(name, width - (barrier ? 80 : 10))),
      barrier
        ? svg("text", { class: "faint", x: x + width - 6, y: y + 13, "text-anchor": "end" }, cost)
        : svg("text", { class: "faint", x: x + 6, y: y + 25 }, cost));
  });
  const isCritical = (shape) => shape.classList.contains("critical");
  draw(picture, width, tops.at(-1), [...edges.filter((shape) => !isCritical(shape)), ...nodes, ...edges.filter(isCritical)]);
}

