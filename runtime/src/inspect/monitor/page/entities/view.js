// The view of the world: asks the program what the selection needs, and ties the panels together.

import { byId, html, show } from "../common/dom.js";
import { get, isReachable, put, warn } from "../common/program.js";
import { bytes, counted, whole } from "../common/text.js";
import { drawSelected } from "./detail.js";
import { tablePanel, treePanel } from "./list.js";
import { mapPanel } from "./map.js";
import { changesPanel, memoryPanel, singletonsPanel } from "./panels.js";
import { drawPast } from "./past.js";
import { change, changes, selection } from "./selection.js";

const POLL_MS = 250;
// Each answer holds the program up, so the page rests for several times as long as the last one took.
const REST_FACTOR = 3;
const MOST_REST_MS = 1500;

// Each gives the `tools` above the panel and its `content`, and may `paint` once those are on screen.
const PANELS = { table: tablePanel, tree: treePanel, map: mapPanel, changes: changesPanel, singletons: singletonsPanel, memory: memoryPanel };
const SEARCHED = ["table", "tree", "map"];

let isStarted = false;
let isEditable = false;
let answer = null;
let isAsking = false;
let mustAskAgain = false;

const isShown = () => !byId("entities-view").hidden;

// One question is under way at a time. A change in the meantime is asked about when its answer comes.
export async function refreshEntities() {
  mustAskAgain = true;
  if (isAsking) return;
  isAsking = true;
  while (mustAskAgain && isShown() && isReachable()) {
    mustAskAgain = false;
    const asked = { ...selection };
    try {
      answer = { ...(await get("inspect/look", asked)), asked };
    } catch (error) {
      if (error.status === 422 && asked.tick !== null) change({ tick: null });
      if (error.status === 422 || error.status === 400) warn(`Cannot show that: ${error.message}.`);
    }
    drawEntities();
  }
  isAsking = false;
}

async function poll() {
  const start = performance.now();
  if (!document.hidden) await refreshEntities();
  setTimeout(poll, Math.min(MOST_REST_MS, Math.max(POLL_MS, REST_FACTOR * (performance.now() - start))));
}

export function startEntities(mayEdit) {
  isEditable = mayEdit;
  if (!isStarted) setTimeout(poll);
  isStarted = true;
}

async function act(action, parameters, selected) {
  try {
    await put(`inspect/${action}`, parameters);
    change(selected);
  } catch (error) {
    warn(`That was not done: ${error.message}.`);
  }
}

function describeGoingBack(status) {
  if (!isEditable) return "The program has not made its inspector editable";
  return status.after ? "Step to the end of this tick first" : "The later ticks are dropped, and the program stays paused";
}

// The slider's last place is the present. Moving off it pauses the program, so that the kept ticks stay.
function drawTime({ status, history, worlds }) {
  const present = status.tick + (status.after ? 1 : 0);
  const first = history.first ?? present;
  const scrub = ({ target }) => {
    const tick = Number(target.value);
    if (!status.isPaused) act("pause", {}, {});
    change({ tick: tick >= present ? null : tick, page: selection.panel === "changes" ? 0 : selection.page });
  };
  const now = status.after ? `Now, in tick ${whole(status.tick)}` : `Now, before tick ${whole(status.tick)}`;
  const kept = `${counted(status.tick - first, "earlier tick")} kept, in ${bytes(history.bytes)} of ${bytes(history.budget)}`;
  const chooseWorld = ({ target }) => change({ world: target.value, tick: null, entity: null, value: null, under: null, page: 0 });
  show(byId("time"),
    worlds > 1 && html("select", { "aria-label": "World", onchange: chooseWorld },
      Array.from({ length: worlds }, (_, value) => html("option", { value }, `World ${value}`))),
    html("strong", { id: "moment" }, selection.tick === null ? now : `The past, before tick ${whole(selection.tick)}`),
    html("input", { id: "scrub", type: "range", "aria-label": "Tick", min: first, max: present, value: selection.tick ?? present, disabled: !isReachable(), oninput: scrub }),
    html("button", {
      id: "go-back",
      title: describeGoingBack(status),
      disabled: !isEditable || selection.tick === null || Boolean(status.after) || !isReachable(),
      onclick: () => act("resume", { tick: selection.tick }, { tick: null }),
    }, "Go on from here"),
    html("p", { id: "kept" }, history.problem ? `No earlier tick is kept: ${history.problem}.` : kept));
}

export function drawEntities() {
  if (!isShown()) return;
  show(byId("panels"), Object.keys(PANELS).map((panel) => html("button", {
    id: `show-${panel}`,
    "aria-pressed": String(panel === selection.panel),
    onclick: () => change({ panel, page: 0 }),
  }, panel[0].toUpperCase() + panel.slice(1))));
  byId("search").hidden = !SEARCHED.includes(selection.panel);
  if (answer === null) return show(byId("panel"), html("p", { class: "empty" }, "Waiting for the program's next tick."));

  const context = { mayEdit: isEditable && answer.asked.tick === null && isReachable(), redraw: drawEntities };
  const { problem } = answer.panel;
  const panel = problem ? { content: html("p", { class: "empty" }, `Nothing to show: ${problem}.`) } : PANELS[answer.asked.panel](answer, context);
  drawTime(answer);
  show(byId("type-names"), answer.types.map((value) => html("option", { key: value, value })));
  show(byId("panel-tools"), panel.tools);
  show(byId("panel"), panel.content);
  panel.paint?.();
  drawSelected(answer, context);
  drawPast(answer);
}

changes.addEventListener("change", () => {
  drawEntities();
  refreshEntities();
});
for (const [id, field] of [["search-name", "search"], ["search-with", "with"], ["search-without", "without"]]) {
  byId(id).oninput = ({ target }) => change({ [field]: target.value, page: 0 });
}
