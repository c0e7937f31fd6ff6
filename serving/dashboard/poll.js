// Repeats questions, one at a time each, while someone is looking.

const REST_PER_ANSWER = 3; // times as long as the last answer took, so that a struggling service is asked less

let paused = false;
const changes = new EventTarget();
document.addEventListener("visibilitychange", () => changes.dispatchEvent(new Event("change")));

export const isPaused = () => paused;

export function togglePause() {
  paused = !paused;
  changes.dispatchEvent(new Event("change"));
}

/** Runs `task` now, also during a pause, and again until `signal` aborts. */
export async function poll(task, everyMs, signal) {
  while (!signal.aborted) {
    const started = performance.now();
    await task().catch(reportError);
    const restMs = Math.max(everyMs, REST_PER_ANSWER * Math.min(performance.now() - started, everyMs));
    await new Promise((wake) => setTimeout(wake, restMs));
    while (paused || document.hidden) await new Promise((wake) => changes.addEventListener("change", wake, { once: true }));
  }
}
