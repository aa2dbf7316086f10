// Line icons on a grid of 16.

import { h } from "./dom.js";

const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5z";
const paths = {
  check: "M3 8.5l3.2 3.2L13 4.8",
  refused: `${ring}M3.7 3.7l8.6 8.6`,
  ok: `${ring}M5.3 8.2l1.9 1.9 3.5-3.9`,
  error: `${ring}M6 6l4 4M10 6l-4 4`,
  warning: "M8 2.2l6.3 11H1.7zM8 6.5v3M8 11.4v.1",
  note: `${ring}M8 7.5v3.5M8 5.1v.1`,
  key: "M10.5 2a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7zM8 8l-5.5 5.5M4 12l1.6 1.6",
  pulse: "M1.5 8h3l2-5 3 10 2-5h3",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5 4.75 4.75 0 0 0 0-9.5zM10.5 10.5L14 14",
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
  back: "M10 3L5 8l5 5",
  undo: "M5.5 3l-3 3 3 3M2.5 6h7a3.75 3.75 0 0 1 0 7.5H7",
  play: "M5 3l8 5-8 5z",
  file: "M3.5 1.75h5.5l3.5 3.5v9h-9zM9 1.75v3.5h3.5",
  theme: "M13.7 9.7A6 6 0 1 1 6.3 2.3a5.3 5.3 0 0 0 7.4 7.4z",
};

/** @param {keyof typeof paths} name */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", paths[name]);
  svg.append(path);
  return svg;
}

export function spinner() {
  return h("span", { class: "spinner", "aria-hidden": true });
}
