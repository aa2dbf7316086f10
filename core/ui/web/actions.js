// Runs what the user asks for, and keeps a receipt with the command that does the same.

import { call } from "./api.js";
import { changed, refresh } from "./state.js";

/** @type {Map<string, AbortController>} */
const running = new Map();

/** @type {Receipt[]} */
export const receipts = [];

export function clearReceipts() {
  receipts.length = 0;
  changed();
}

/** @param {string} key */
export function isRunning(key) {
  return running.has(key);
}

/** @param {string} key */
export function cancel(key) {
  running.get(key)?.abort();
}

/**
 * Does some work, unless that of the same key is under way.
 * @param {string} key
 * @param {(signal: AbortSignal) => Promise<void>} work
 */
export async function perform(key, work) {
  if (running.has(key)) return;
  const controller = new AbortController();
  running.set(key, controller);
  clearReceipts();
  try {
    await work(controller.signal);
  } finally {
    running.delete(key);
    changed();
  }
}

/**
 * @param {Reply<Envelope>} reply
 * @param {string} done
 * @param {Diagnostic[]} diagnostics
 * @param {Receipt["tone"]} tone
 */
export function report(reply, done, diagnostics = reply.result?.diagnostics ?? [], tone = "ok") {
  if (reply.cancelled) return;
  const shown = reply.error ?? diagnostics;
  const failed = shown.some((diagnostic) => diagnostic.severity === "error");
  const failure = reply.error ? "That did not work" : "A part of that did not work";
  receipts.push({ title: failed ? failure : done, tone: failed ? "error" : tone, command: reply.command, diagnostics: shown });
}

/**
 * Makes a call that changes files. It is under way until the page shows the change.
 * @template {"switch" | "tools" | "use" | "import" | "init" | "undo"} Name
 * @param {string} key
 * @param {Name} name
 * @param {Calls[Name]["request"]} request
 * @param {string} done
 */
export function edit(key, name, request, done) {
  return perform(key, async () => {
    const reply = await call(name, request);
    await refresh();
    report(reply, done);
  });
}
