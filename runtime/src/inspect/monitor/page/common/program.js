// Talks to the program, and tells the reader plainly when it no longer answers.

import { byId, html, show } from "./dom.js";

// The server answers at once, so a longer silence means that the whole process is stopped.
const SILENCE_MS = 2500;
const WARNING_MS = 7000;

let trouble = null;
let idleness = null;
let warning = null;

export const isReachable = () => trouble === null;

function drawAlerts() {
  document.body.classList.toggle("stale", Boolean(trouble ?? idleness));
  show(byId("alerts"), [trouble ?? idleness, warning].map((text) => text && html("p", {}, text)));
}

export function warn(text) {
  warning = text;
  drawAlerts();
  setTimeout(() => {
    if (warning === text) warning = null;
    drawAlerts();
  }, WARNING_MS);
}

// `text` says why the figures are old although the program answers, or is null.
export function setIdleness(text) {
  idleness = text;
  drawAlerts();
}

// Parameters that are null, undefined or empty are left out, except the label and the text of an edit.
async function request(method, path, parameters = {}, signal = undefined) {
  const given = Object.entries(parameters).filter(([name, value]) => (value ?? "") !== "" || name === "text" || name === "label");
  const response = await fetch(given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path, { method, signal });
  const text = await response.text();
  if (!response.ok) throw Object.assign(new Error(text.trim()), { status: response.status });
  return response.headers.get("content-type") === "application/json" ? JSON.parse(text) : text;
}

export const get = (path, parameters) => request("GET", path, parameters);
export const put = (path, parameters) => request("PUT", path, parameters);

function describe(error) {
  if (error.name === "TimeoutError") return "The program does not answer. It may be stopped at a breakpoint.";
  if (error.status === 403) return "The program has ended, and another has its port. Open the address that the new one printed.";
  return "The program has ended, or has closed its monitor.";
}

// The schedule's latest figures, or null if the program cannot be reached.
export async function fetchState() {
  let state = null;
  try {
    state = await request("GET", "state", {}, AbortSignal.timeout(SILENCE_MS));
    trouble = null;
  } catch (error) {
    trouble = `${describe(error)} What you see is the last that it sent.`;
  }
  drawAlerts();
  return state;
}
