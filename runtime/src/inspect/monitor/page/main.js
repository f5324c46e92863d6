// Polls the server, and ties the panels together.

const POLL_MS = 500;

let state = null;
let isFrozen = false;
// Counts the switches sent and answered, so that a frame that was asked for before one cannot undo it on screen.
let flips = 0;
let pointed = {};

function say(text, isBad = false) {
  byId("status").textContent = text;
  byId("status").classList.toggle("bad", isBad);
}

async function ask(path, method = "GET") {
  const response = await fetch(path, { method });
  const text = await response.text();
  if (!response.ok) throw new Error(response.status === 403 ? "this address has expired" : text);
  return text;
}

async function flip(key, enabled) {
  const row = state.rows.find((row) => row.key === key);
  row.pending = enabled;
  flips += 1;
  try {
    await ask(`switch/${key}/${enabled ? "on" : "off"}`, "PUT");
  } catch (error) {
    row.pending = null;
    say(`not switched: ${error.message}`, true);
  }
  flips += 1;
  render();
}

function drawFigures({ report }) {
  const path = report.path.reduce((sum, task) => sum + (report.tasks[task].time ?? 0), 0);
  const figures = [
    [`tick, mean of ${report.ticks}`, duration(report.wall)],
    ["work", duration(report.work)],
    ["critical path", duration(path)],
    ["serial replay", duration(report.replay)],
    ...report.speedups.map(({ cores, speedup }) => [`${cores} cores, simulated`, `${speedup.toFixed(1)}×`]),
  ];
  byId("figures").replaceChildren(...figures.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));
  byId("serial").replaceChildren(...report.serial.map(({ name, time, loops }) => {
    const bar = html("span", { class: "bar" });
    bar.style.setProperty("--share", `${(100 * time) / report.serial[0].time}%`);
    const rest = loops > 0 ? `+ ${duration(loops)} in loops` : "";
    return html("li", {}, html("span", { title: name }, name), bar, html("span", {}, duration(time)), html("span", {}, rest));
  }));
}

// Marks what the pointer is on in every panel, with its waits.
function point() {
  const tasks = state?.report?.tasks ?? [];
  const index = pointed.task ?? tasks.findLastIndex((task) => String(task.key) === pointed.key && !task.barrier);
  const marks = `tr[data-key="${pointed.key}"], [data-task="${index}"], [data-from="${index}"], [data-to="${index}"]`;
  document.querySelectorAll(".pointed").forEach((element) => element.classList.remove("pointed"));
  document.querySelectorAll(marks).forEach((element) => element.classList.add("pointed"));
  const task = tasks[index];
  const waits = task?.waits.map((wait) => `${tasks[wait.on].name} (${wait.type})`).join(", ");
  byId("detail").textContent = task
    ? `${task.name}: ${task.time === null ? "did not run" : duration(task.time)}${waits ? `, waits for ${waits}` : ""}`
    : "point at a system to see what it waits for";
}

function render() {
  if (state === null) return;
  drawTree(state);
  if (state.report !== null) [drawFigures, drawTimeline, drawGraph].forEach((panel) => panel(state));
  point();
}

function adopt(frame) {
  const lineage = [];
  for (const row of frame.rows) {
    lineage.splice(row.depth, Infinity, row);
    row.lineage = [...lineage];
    row.isOff = lineage.some((up) => !up.enabled);
  }
  state = frame;
  const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  const systems = frame.rows.filter((row) => row.members === null).length;
  const size = `${count(systems, "system")} · ${count(frame.worlds, "world")} · ${count(frame.threads, "thread")}`;
  if (frame.report === null) say("waiting for the first tick");
  else say(frame.age > 2000 ? `${size} · no tick for ${Math.round(frame.age / 1000)} s` : size);
  render();
}

async function poll() {
  if (!isFrozen && !document.hidden) {
    const flipsBefore = flips;
    try {
      const frame = JSON.parse(await ask("state"));
      if (!isFrozen && flips === flipsBefore) adopt(frame);
    } catch (error) {
      say(`not connected: ${error.message}`, true);
    }
  }
  setTimeout(poll, POLL_MS);
}

byId("filter").oninput = render;
byId("freeze").onclick = ({ target }) => target.setAttribute("aria-pressed", (isFrozen = !isFrozen));
window.onresize = render;
document.onpointerover = ({ target }) => {
  pointed = { ...target.closest("[data-key]")?.dataset };
  point();
};
poll();
