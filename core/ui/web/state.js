// What the screens share, and how it follows the disk.

import { call } from "./api.js";

export const state = {
  /** @type {Snapshot | undefined} */
  snapshot: undefined,
  /** Grows when what the screens have asked for may be out of date. */
  revision: 0,
  /** @type {Diagnostic[] | undefined} */
  disconnected: undefined,
  /** Whether edits go to the personal layer. */
  local: sessionStorage.getItem("layer") !== "team",
};

export const changes = new EventTarget();
let announced = false;

/** Has the page drawn again before the next event, once for all the changes that come together. */
export function changed() {
  if (announced) return;
  announced = true;
  queueMicrotask(() => {
    announced = false;
    changes.dispatchEvent(new Event("change"));
  });
}

let following = new AbortController();
/** @type {((value?: undefined) => void)[]} */
const waiting = [];

function settle() {
  for (const resolve of waiting.splice(0)) resolve();
  changed();
}

/** Reads the disk now, and again at each change. It resolves at the first snapshot. */
export function refresh() {
  following.abort();
  following = new AbortController();
  follow(following.signal);
  return new Promise((resolve) => waiting.push(resolve));
}

/** @param {AbortSignal} signal */
async function follow(signal) {
  /** @param {Snapshot} snapshot */
  const progress = (snapshot) => {
    if (signal.aborted) return;
    state.snapshot = snapshot;
    if (snapshot.global) state.local = false; // the whole pipeline is this person's
    state.revision++;
    state.disconnected = undefined;
    settle();
    // A browser opens only six connections to a host, so a hidden tab gives its own up.
    if (document.hidden) following.abort();
  };
  const reply = await call("watch", {}, { signal, progress });
  if (signal.aborted) return;
  state.disconnected = reply.error;
  settle();
  setTimeout(() => signal.aborted || document.hidden || refresh(), 3000);
}

// A screen shows more than the watch covers, such as counted calls, so it asks anew each time that it opens.
addEventListener("hashchange", () => state.revision++);

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) refresh();
  else if (waiting.length === 0) following.abort();
});

/**
 * Makes a function that a screen calls as it draws. That returns the last reply to a request, if there is one yet,
 * and asks again after each change on disk.
 * @template {keyof Calls} Name
 * @param {Name} name
 */
export function query(name) {
  /** @type {Reply<Calls[Name]["result"]> | undefined} */
  let reply;
  let asked = "";
  let revision = 0;
  let asking = new AbortController();
  let loading = false;
  return (/** @type {Calls[Name]["request"]} */ request) => {
    if (asked !== JSON.stringify(request)) reply = undefined;
    else if (revision === state.revision) return { reply, loading };
    asked = JSON.stringify(request);
    revision = state.revision;
    loading = true;
    asking.abort();
    asking = new AbortController();
    const { signal } = asking;
    call(name, request, { signal }).then((answer) => {
      if (signal.aborted) return;
      reply = answer;
      loading = false;
      changed();
    });
    return { reply, loading };
  };
}
