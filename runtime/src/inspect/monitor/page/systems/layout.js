// Where the boxes and lines of the dependency graph go. Times play no part, so the picture holds still.

export const BAR_HEIGHT = 18;
const BOX_HEIGHT = 30;
const MARGIN = 14;
const GUTTER = 14;
const GAP = 20;
const BAR_GAP = 12;

// Puts each task in the first row below its waits that has room, as near under them as it can.
function placeInGrid(tasks, columns) {
  const places = [];
  const freeColumns = [];
  let floor = 0;
  for (const task of tasks) {
    if (task.barrier) {
      places.push({ row: freeColumns.length, column: 0 });
      floor = freeColumns.push(null);
      continue;
    }
    const above = task.waits.map((wait) => places[wait.on]);
    let row = above.reduce((lowest, place) => Math.max(lowest, place.row + 1), floor);
    while (freeColumns[row]?.length === 0) row += 1;
    const free = (freeColumns[row] ??= [...Array(columns).keys()]);
    const ideal = above.reduce((sum, place) => sum + place.column, 0) / Math.max(above.length, 1);
    const column = free.reduce((best, other) => (Math.abs(other - ideal) < Math.abs(best - ideal) ? other : best));
    free.splice(free.indexOf(column), 1);
    places.push({ row, column });
  }
  return { places, isBarrier: freeColumns.map((row) => row === null) };
}

const bend = (ax, ay, bx, by) => `C${ax} ${ay + (by - ay) * 0.7} ${bx} ${by - (by - ay) * 0.7} ${bx} ${by}`;

export function layOut(tasks, width) {
  const { places, isBarrier } = placeInGrid(tasks, Math.max(1, Math.floor((width - 2 * MARGIN) / 120)));
  const used = places.reduce((most, place) => Math.max(most, place.column + 1), 1);
  const pitch = Math.min(220, (width - 2 * MARGIN + GUTTER) / used);
  const left = (width - pitch * used + GUTTER) / 2;
  const tops = [2];
  isBarrier.forEach((isBar, row) => {
    tops.push(tops[row] + (isBar ? BAR_HEIGHT : BOX_HEIGHT) + (isBar || isBarrier[row + 1] ? BAR_GAP : GAP));
  });
  const boxes = places.map(({ row, column }) =>
    isBarrier[row]
      ? { x: MARGIN, y: tops[row], width: width - 2 * MARGIN, height: BAR_HEIGHT }
      : { x: left + column * pitch, y: tops[row], width: pitch - GUTTER, height: BOX_HEIGHT });

  // The line from the bottom of one task to the top of another.
  function route(from, to) {
    const middle = (task) => boxes[task].x + boxes[task].width / 2;
    const [x1, y1] = [middle(tasks[from].barrier ? to : from), boxes[from].y + boxes[from].height];
    const [x2, y2] = [middle(tasks[to].barrier ? from : to), boxes[to].y];
    if (places[to].row === places[from].row + 1) return `M${x1} ${y1}${bend(x1, y1, x2, y2)}`;
    // A line that skips rows runs between two columns, so that it does not seem to touch what it passes.
    const upper = tops[places[from].row + 1];
    const lower = Math.max(y2 - GAP, upper);
    const lane = x2 + (x1 > x2 ? pitch : -pitch) / 2;
    return `M${x1} ${y1}${bend(x1, y1, lane, upper)}V${lower}${bend(lane, lower, tasks[to].barrier ? lane : x2, y2)}`;
  }
  return { boxes, height: tops.at(-1), pitch, route };
}
