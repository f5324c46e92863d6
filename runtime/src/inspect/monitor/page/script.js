// Polls the program, and draws the header that both views share.

import { byId, html, show } from "./common/dom.js";
import { fetchState, isReachable, put, setIdleness, warn } from "./common/program.js";
import { counted, whole } from "./common/text.js";
import { change } from "./entities/selection.js";
import { drawEntities, refreshEntities, startEntities } from "./entities/view.js";
import { adoptFrame, drawSystems } from "./systems/view.js";

const POLL_MS = 500;
const IDLE_MS = 2000;

let state = null;

const isInspecting = () => Boolean(state?.inspector) && location.hash === "#entities";

function describeProgram({ rows, worlds, threads, report, inspector }) {
  const status = inspector?.status;
  if (status?.after) return `paused in tick ${whole(status.tick)}, after ${status.after}`;
  if (status?.isPaused) return `paused before tick ${whole(status.tick)}`;
  if (report === null && !status) return "waiting for the first tick";
  const systems = rows.filter((row) => row.members === null).length;
  return `${counted(systems, "system")} · ${counted(Math.max(worlds, 1), "world")} · ${counted(threads, "thread")}`;
}

function describeIdleness({ age, report, inspector }) {
  const idle = inspector?.age ?? (report === null ? 0 : age);
  if (idle < IDLE_MS || inspector?.status?.isPaused) return null;
  return `No tick for ${Math.round(idle / 1000)} s. The program is busy, waiting, or stopped at a breakpoint.`;
}

async function command(action) {
  try {
    await put(`inspect/${action}`);
    change({ tick: null });
  } catch (error) {
    warn(`That was not done: ${error.message}.`);
  }
  await refresh();
}

function drawHeader() {
  byId("status").classList.toggle("bad", !isReachable());
  show(byId("status"), isReachable() ? describeProgram(state) : "not connected");
  if (!state?.inspector) return;
  const view = (name, hash) =>
    html("button", { id: `show-${hash}`, "aria-pressed": String(isInspecting() === (hash === "entities")), onclick: () => (location.hash = hash) }, name);
  const control = (id, name, action) => html("button", { id, disabled: !isReachable(), onclick: () => command(action) }, name);
  show(byId("views"), view("Systems", "systems"), view("Entities", "entities"));
  show(byId("controls"),
    state.inspector.status?.isPaused ? control("pause", "Resume", "resume") : control("pause", "Pause", "pause"),
    control("step-tick", "Step a tick", "step-tick"),
    control("step-system", "Step a system", "step-system"));
}

function drawAll() {
  byId("systems-view").hidden = isInspecting();
  byId("entities-view").hidden = !isInspecting();
  drawHeader();
  drawSystems();
  drawEntities();
}

async function refresh() {
  const askedAt = performance.now();
  const latest = await fetchState();
  if (latest !== null) {
    state = latest;
    adoptFrame(latest, askedAt);
    setIdleness(describeIdleness(latest));
    if (latest.inspector) startEntities(latest.inspector.isEditable);
  }
  drawAll();
}

async function poll() {
  if (!document.hidden) await refresh();
  // If that fails, the next refresh says why.
  else if (state?.inspector && isReachable()) await put("hidden").catch(() => {});
  setTimeout(poll, POLL_MS);
}

// Any ordinary request ends the long patience that a hidden page gets.
window.onpagehide = () => fetch("state", { keepalive: true }).catch(() => {});
window.onresize = drawAll;
window.onhashchange = () => {
  drawAll();
  refreshEntities();
};
poll();
