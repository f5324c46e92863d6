// The view of the schedule: keeps its latest figures, and ties its panels together.

import { byId } from "../common/dom.js";
import { isReachable, put, warn } from "../common/program.js";
import { OUTSIDE, drawDetail, drawFigures, drawSerialParts } from "./findings.js";
import { drawGraph, revealPointedTask } from "./graph.js";
import { drawTimeline } from "./timeline.js";
import { drawTree } from "./tree.js";

// A system counts as rare if it runs in fewer than one of this many ticks.
const RARE = 4;

let frame = null;
let isFrozen = false;
// When a switch was last sent or answered, so that a frame that was asked for before then cannot undo it on screen.
let flippedAt = 0;
// The `key` of the row, or the place of the `task`, that the pointer or the focus is on.
let pointing = {};

// Adds to rows and tasks what several panels need to know of them.
function annotate({ rows, report }) {
  const lineage = [];
  for (const row of rows) {
    lineage.splice(row.depth, Infinity, row);
    row.lineage = [...lineage];
    row.isOff = lineage.some((up) => !up.enabled);
    row.ticksPerRun = rows[0].updates / row.updates;
    row.isRare = row.updates > 0 && row.ticksPerRun > RARE && !row.isOff;
  }
  const rowsByKey = new Map(rows.map((row) => [row.key, row]));
  const path = new Set(report?.path);
  report?.tasks.forEach((task, place) => {
    task.place = place;
    task.isCritical = path.has(place);
    task.row = rowsByKey.get(task.key);
    // A system can be removed in the very tick that the report ends with.
    task.isUpdate &&= task.row !== undefined;
    if (task.isCritical && task.row) task.row.isCritical = true;
  });
}

// A frozen view keeps its figures, but its switches still follow the program.
function followSwitches(latest) {
  for (const { key, enabled, pending } of latest.rows) {
    const row = frame.rows.find((row) => row.key === key);
    if (row) Object.assign(row, { enabled, pending });
  }
}

export function adoptFrame(latest, askedAt) {
  if (askedAt < flippedAt) return;
  if (isFrozen && frame !== null) followSwitches(latest);
  else frame = latest;
  annotate(frame);
}

async function flip(row, enabled) {
  row.pending = enabled;
  flippedAt = Infinity;
  drawSystems();
  try {
    await put(`switch/${row.key}/${enabled ? "on" : "off"}`);
  } catch (error) {
    row.pending = null;
    warn(`${row.name} was not switched: ${error.message}`);
  }
  flippedAt = performance.now();
}

// A row stands for its system's own update, rather than for its run conditions and hooks.
function pointedTask() {
  const tasks = frame.report?.tasks ?? [];
  if (pointing.task !== undefined) return tasks[pointing.task];
  const own = tasks.filter((task) => String(task.key) === pointing.key);
  return own.find((task) => task.isUpdate) ?? own.at(-1);
}

export function drawSystems() {
  if (frame === null || byId("systems-view").hidden) return;
  const pointed = pointedTask();
  const pointedRow = pointed?.row ?? frame.rows.find((row) => String(row.key) === pointing.key);
  drawTree(frame, { pointedRow, flip: isReachable() ? flip : null, redraw: drawSystems });
  if (frame.report === null) return;
  for (const drawPanel of [drawFigures, drawTimeline, drawSerialParts, drawGraph]) drawPanel(frame, pointed);
  drawDetail(frame, pointed, pointing.task === OUTSIDE);
}

function pointAt({ target }) {
  const marked = (element) => element?.closest("[data-key], [data-task]");
  const { key, task } = (marked(target) ?? marked(document.activeElement))?.dataset ?? {};
  if (key === pointing.key && task === pointing.task) return;
  pointing = { key, task };
  drawSystems();
  if (!target.closest("#dependencies")) revealPointedTask();
}

byId("filter").oninput = drawSystems;
byId("freeze").onclick = ({ target }) => {
  isFrozen = !isFrozen;
  target.setAttribute("aria-pressed", isFrozen);
};
// Not `pointerover`, which also fires when the page scrolls under a resting pointer and would fight the keyboard.
byId("systems-view").addEventListener("pointermove", pointAt);
byId("systems-view").addEventListener("focusin", pointAt);
