// The latest tick, with a lane for each thread.

function drawTimeline({ timeline, report }) {
  const picture = byId("timeline");
  const width = picture.parentElement.clientWidth;
  const [left, right, top] = [70, 14, 18];
  const pitch = timeline.lanes.length > 8 ? 18 : 26;
  const height = top + timeline.lanes.length * pitch + 8;
  const wall = Math.max(timeline.wall, 1e-6);
  const x = (time) => left + (time / wall) * (width - left - right);
  const critical = new Set(report.path);
  const shapes = [];

  const magnitude = 10 ** Math.floor(Math.log10(wall / 8));
  const step = magnitude * [1, 2, 5, 10].find((factor) => factor * magnitude >= wall / 8);
  for (let time = 0; time <= wall; time += step) {
    shapes.push(svg("line", { class: "rule", x1: x(time), x2: x(time), y1: 2, y2: height - 8 }));
    if (x(time) < width - 50) shapes.push(svg("text", { class: "faint", x: x(time) + 4, y: 11 }, time ? duration(time) : "0"));
  }
  timeline.lanes.forEach((bars, lane) => {
    const y = top + lane * pitch;
    const baseline = y + pitch / 2 + 2;
    shapes.push(svg("text", { class: "faint lane", x: 12, y: baseline }, lane === 0 ? "caller" : `worker ${lane}`));
    for (const { task, start, end, help } of bars) {
      const { name, key, barrier } = report.tasks[task];
      const length = Math.max(x(end) - x(start), 0.75);
      const look = classes({ task: true, barrier, help, critical: critical.has(task) });
      shapes.push(svg("g", { class: look, "data-task": task, "data-key": key },
        svg("rect", { x: x(start), y, width: length, height: pitch - 4, rx: 2 }),
        svg("text", { x: x(start) + 4, y: baseline }, clipped(name, length - 7))));
    }
  });
  draw(picture, width, height, shapes);
  byId("timeline-note").textContent =
    `tick ${timeline.number}, ${duration(timeline.wall)} · dashed: helping with another thread's loop`;
}

