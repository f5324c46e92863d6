// What the profiler has found: the tick's figures, its largest serial parts, and the waits of one system.

import { byId, classes, html, show } from "../common/dom.js";
import { duration, whole } from "../common/text.js";

const MOST_RARE_PARTS = 2;
// Stands for a task in the serial part that belongs to no system.
export const OUTSIDE = "outside";

export function drawFigures({ report }) {
  const path = report.path.reduce((sum, task) => sum + (report.tasks[task].time ?? 0), 0);
  const figures = [
    [`tick, mean of ${report.ticks}`, duration(report.wall)],
    ["work", duration(report.work)],
    ["critical path", duration(path)],
    ["serial replay", duration(report.replay)],
    ...report.speedups.map(({ cores, speedup }) => [`${cores} cores, simulated`, `${speedup.toFixed(1)}×`]),
  ];
  show(byId("figures"), figures.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));
}

const howOften = (row) => `1 tick in ${whole(Math.round(row.ticksPerRun))}`;

// A mean over a few ticks hides a system that runs rarely, so the costliest of those are listed by what one run takes.
function rareParts({ tasks, serial }) {
  const rare = tasks.filter((task) => task.isUpdate && task.row.isRare && task.row.last > serial.at(-1).time);
  return rare.sort((a, b) => b.row.last - a.row.last).slice(0, MOST_RARE_PARTS).map(({ name, place, row }) => (
    { name, task: place, time: row.last, note: `a run, ${howOften(row)}` }));
}

export function drawSerialParts({ report }, pointed) {
  const rare = rareParts(report);
  const usual = report.serial
    .filter((part) => !rare.some(({ task }) => task === part.task))
    .map((part) => ({ ...part, note: part.loops > 0 && `+ ${duration(part.loops)} in loops` }));
  const parts = [...usual, ...rare].sort((a, b) => b.time - a.time);
  show(byId("serial"), parts.map(({ name, task, time, note }) => {
    const look = classes({ pointed: task !== null && task === pointed?.place });
    return html("li", { key: task, class: look, "data-task": task ?? OUTSIDE },
      html("span", { class: "name", tabindex: 0, "aria-describedby": "detail" }, name),
      html("span", { class: "bar", style: { "--share": `${(100 * time) / parts[0].time}%` } }),
      html("span", {}, duration(time)),
      html("span", { class: "faint" }, note));
  }));
}

function describeCost(task) {
  if (task.isUpdate && task.row.isRare) return `${duration(task.row.last)} a run, ${howOften(task.row)}`;
  return task.time === null ? "has not run lately" : `${duration(task.time)} a tick`;
}

function describeTask(task, tasks) {
  const waits = task.waits.map((wait) => `${tasks[wait.on].name} (${wait.type})`).join(", ");
  const tile = tasks.filter((other) => other !== task && task.tile !== null && other.tile === task.tile);
  return [
    html("strong", {}, task.name),
    `: ${describeCost(task)}. `,
    task.barrier ? "It runs alone, after all that comes before it." : `It waits for ${waits || "no other system"}.`,
    tile.length > 0 && ` It shares a tile with ${tile.map((other) => other.name).join(", ")}.`,
  ];
}

export function drawDetail({ report }, pointed, isOutside) {
  const hint = isOutside
    ? "(outside systems): the time in which no system ran, such as for the inbox and for handing out jobs."
    : "Point at a system, or tab to it, to see what it waits for.";
  byId("detail").classList.toggle("hint", !pointed && !isOutside);
  show(byId("detail"), pointed ? describeTask(pointed, report.tasks) : hint);
}
