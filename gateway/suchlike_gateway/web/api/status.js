/** The library's status, polled while the page is in view. */

/** @import { Status } from "./types.js" */
import { json } from "./http.js";

const BUSY_MILLISECONDS = 1500;
const IDLE_MILLISECONDS = 8000;

/** The last answer. @type {Status} */
export let status;
export let reachable = true;

/** @type {Set<() => void>} */
const listeners = new Set();
let [timer, lastAnswer] = [0, ""];

/** Calls back whenever the status changes. @param {() => void} listener */
export function onStatus(listener) {
  listeners.add(listener);
}

export async function refreshStatus() {
  /** @type {Status | null} */
  const answer = await json("/v1/status").catch(() => null);
  [status, reachable] = [answer ?? status, !!answer];
  clearTimeout(timer);
  const wait = !answer || answer.pending ? BUSY_MILLISECONDS : IDLE_MILLISECONDS;
  if (!document.hidden) timer = setTimeout(refreshStatus, wait);
  if (lastAnswer === JSON.stringify(answer)) return;
  lastAnswer = JSON.stringify(answer);
  for (const listener of listeners) listener();
}

export function objectCount() {
  return Object.values(status.objects).reduce((sum, count) => sum + count, 0);
}

document.addEventListener("visibilitychange", () => timer && !document.hidden && refreshStatus());
