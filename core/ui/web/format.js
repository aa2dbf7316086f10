// Spells numbers, paths and addresses for people.

import { state } from "./state.js";

/** @param {number} count */
export function number(count) {
  return count.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Shows a path from the project's folder, else from the home folder.
 * @param {string} path
 * @param {number} [line]
 */
export function place(path, line) {
  const { root = "", home = "" } = state.snapshot ?? {};
  const isIn = (/** @type {string} */ folder) => folder && path.startsWith(folder) && /[/\\]/.test(path.charAt(folder.length));
  let short = path;
  if (isIn(root)) short = path.slice(root.length + 1);
  else if (isIn(home)) short = `~${path.slice(home.length)}`;
  return line ? `${short}:${line}` : short;
}

/** @param {string} name */
export function serverLink(name) {
  return `#server?${new URLSearchParams({ name })}`;
}
