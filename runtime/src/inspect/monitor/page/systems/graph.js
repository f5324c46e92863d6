// The dependency graph, from top to bottom. A barrier is a bar across it: all above it ends before anything below starts.

import { byId, classes, draw, svg } from "../common/dom.js";
import { clipped, duration } from "../common/text.js";
import { BAR_HEIGHT, layOut } from "./layout.js";

function costOf(task) {
  if (task.row?.isRare && task.isUpdate) return `${duration(task.row.last)} a run`;
  return task.time === null ? "" : duration(task.time);
}

function drawTask(task, box, pointed) {
  const { x, y, width } = box;
  const cost = costOf(task);
  const look = classes({
    task: true,
    barrier: task.barrier,
    critical: task.isCritical,
    idle: cost === "" || task.row?.isOff,
    pointed: task === pointed,
  });
  const costPlace = task.barrier ? { x: x + width - 6, y: y + 13, "text-anchor": "end" } : { x: x + 6, y: y + 25 };
  return svg("g", { key: task.place, class: look, "data-task": task.place },
    svg("rect", { ...box, rx: 4 }),
    svg("text", { x: x + 6, y: y + 13 }, clipped(task.name, width - (task.barrier ? 100 : 10))),
    svg("text", { class: "faint", ...costPlace }, cost));
}

// The waits of `task`. If the critical path reaches it across a barrier, that is drawn as one too.
function waitsOf(task, { tasks, path }, pointed) {
  const before = task.isCritical ? path[path.indexOf(task.place) - 1] : undefined;
  const crossesBarrier = task.waits.length === 0 && before !== undefined;
  return (crossesBarrier ? [{ on: before, type: "" }] : task.waits).map(({ on, type }) => ({
    from: on,
    to: task.place,
    type,
    critical: on === before,
    pointed: task === pointed || tasks[on] === pointed,
  }));
}

// One label for all the marked waits of a task, so that none prints over another.
function drawLabel(waits, box, room) {
  const marked = waits.filter((wait) => wait.type !== "" && (wait.critical || wait.pointed));
  if (marked.length === 0) return null;
  const types = [...new Set(marked.map((wait) => wait.type))].join(", ");
  const look = classes({ reason: true, pointed: marked.some((wait) => wait.pointed) });
  return svg("text", { key: marked[0].to, class: look, x: box.x + box.width / 2 + 6, y: box.y - 6 }, clipped(types, room));
}

export function drawGraph({ report }, pointed) {
  const picture = byId("graph");
  const width = picture.parentElement.clientWidth;
  const { boxes, height, pitch, route } = layOut(report.tasks, width);
  const waits = report.tasks.map((task) => waitsOf(task, report, pointed));
  const drawWait = ({ from, to, critical, pointed }) =>
    svg("path", { key: `${from} ${to}`, class: classes({ wait: true, critical, pointed }), d: route(from, to) });
  const roomFor = ({ x, width: boxWidth }) => Math.min(pitch, width - x - boxWidth / 2) - 10;
  draw(picture, width, height + BAR_HEIGHT / 2, [
    waits.flat().filter((wait) => !wait.critical).map(drawWait),
    report.tasks.map((task) => drawTask(task, boxes[task.place], pointed)),
    waits.flat().filter((wait) => wait.critical).map(drawWait),
    waits.map((own, place) => drawLabel(own, boxes[place], roomFor(boxes[place]))),
  ]);
}

// Scrolls the graph, and nothing else, until the marked task can be seen.
export function revealPointedTask() {
  const view = byId("graph").parentElement;
  const box = view.querySelector(".task.pointed")?.getBBox();
  if (box && (box.y < view.scrollTop || box.y + box.height > view.scrollTop + view.clientHeight)) {
    view.scrollTop = box.y - view.clientHeight / 2;
  }
}
