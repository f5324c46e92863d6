// The latest tick, with a lane for each thread.

import { byId, classes, draw, show, svg } from "../common/dom.js";
import { axisMarks, clipped, duration } from "../common/text.js";

const LEFT = 70;
const RIGHT = 14;
const TOP = 18;

export function drawTimeline({ timeline, report }, pointed) {
  const picture = byId("timeline");
  const width = picture.parentElement.clientWidth;
  const pitch = timeline.lanes.length > 8 ? 18 : 26;
  const height = TOP + timeline.lanes.length * pitch + 8;
  const wall = Math.max(timeline.wall, 1e-6);
  const x = (time) => LEFT + (time / wall) * (width - LEFT - RIGHT);

  const axis = axisMarks(0, wall, Math.floor(width / 90)).map((time) => [
    svg("line", { class: "rule", x1: x(time), x2: x(time), y1: 2, y2: height - 8 }),
    x(time) < width - 50 && svg("text", { class: "faint", x: x(time) + 4, y: 11 }, duration(time)),
  ]);
  const lanes = timeline.lanes.map((bars, lane) => {
    const y = TOP + lane * pitch;
    const baseline = y + pitch / 2 + 2;
    const drawBar = ({ task: place, start, end, help }) => {
      const task = report.tasks[place];
      const length = Math.max(x(end) - x(start), 0.75);
      const look = classes({ task: true, barrier: task.barrier, help, critical: task.isCritical, pointed: task === pointed });
      return svg("g", { class: look, "data-task": place },
        svg("rect", { x: x(start), y, width: length, height: pitch - 4, rx: 2 }),
        svg("text", { x: x(start) + 4, y: baseline }, clipped(task.name, length - 7)));
    };
    const name = lane === 0 ? "caller" : `worker ${lane}`;
    return svg("g", {}, svg("text", { class: "faint lane", x: 12, y: baseline }, name), bars.map(drawBar));
  });
  draw(picture, width, height, [svg("g", {}, axis), lanes]);
  show(byId("timeline-note"), `tick ${timeline.number}, ${duration(timeline.wall)} · dashed: helping another thread`);
}
