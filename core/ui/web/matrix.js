// The table of servers by clients.

import { edit } from "./actions.js";
import { h } from "./dom.js";
import { place, serverLink } from "./format.js";
import { icon } from "./icons.js";
import { action, sentence, serverSwitch, stateLabel } from "./parts.js";
import { loginButton, probeOf, probeStatus } from "./probes.js";
import { changed } from "./state.js";

/** The cell whose reasons are open. */
let selected = { server: "", target: "" };

/**
 * @param {string[]} targets
 * @param {Row[]} rows
 */
export function matrix(targets, rows) {
  const column = (/** @type {string} */ title) => h("th", { scope: "col" }, title);
  const head = h("tr", {}, column("Server"), column("Status"), targets.map(column));
  const body = h("tbody", { keydown: moveFocus }, rows.map(rowViews));
  return h("div", { class: "scroller" }, h("table", { class: "matrix" }, h("thead", {}, head), body));
}

/** @param {Row} row */
function rowViews(row) {
  const open = row.name === selected.server ? row.cells.find((cell) => cell.target === selected.target) : undefined;
  const dimmed = row.server?.enabled === false ? "dimmed" : undefined;
  const cells = row.cells.map((cell) => cellView(row, cell, cell === open));
  const line = h("tr", { "data-key": row.name, class: dimmed }, nameView(row), h("td", { class: "probe" }, statusView(row)), cells);
  if (!open) return line;
  const title = h("strong", {}, `${row.name} in ${open.target}`);
  const file = open.file && h("span", { class: "path" }, place(open.file));
  const why = h("div", { role: "status" }, h("p", { class: "tags" }, title, stateLabel(open.state), file), reasons(open));
  return [line, h("tr", { "data-key": row.name, class: "why" }, h("td", { colspan: cells.length + 2 }, why))];
}

/** @param {Cell} cell */
export function reasons(cell) {
  const items = cell.reasons.map((reason) => h("li", {}, sentence(reason)));
  return h("ul", { class: "reasons" }, items);
}

/** @param {Row} row */
function nameView(row) {
  const isKnown = row.kind === "server" || row.kind === "refused";
  const name = isKnown ? h("a", { href: serverLink(row.name) }, row.name) : h("span", {}, row.name);
  const text = h(
    "div",
    { class: "grow" },
    h("div", { class: "name" }, name, tagOf(row) && h("span", { class: "tag" }, tagOf(row))),
    h("div", { class: "endpoint", title: row.endpoint }, row.endpoint),
  );
  return h("th", { scope: "row" }, h("div", { class: "server" }, row.server ? serverSwitch(row) : h("span", { class: "no-switch" }), text));
}

/** @param {Row} row */
function tagOf({ kind, server, team }) {
  if (kind === "hand_added") return "by hand";
  if (server && !team) return "yours";
  if (server && server.enabled !== team?.enabled) return server.enabled ? "on for you" : "off for you";
  return "";
}

/** @param {Row} row */
function statusView(row) {
  if (row.kind === "refused") return h("span", { class: "status error" }, icon("refused"), "Refused");
  if (row.kind === "removed") return h("span", { class: "status muted" }, "Removed");
  if (row.kind === "hand_added") {
    const key = `import ${row.name}`;
    return action(key, "Import for team", () => edit(key, "import", { name: row.name }, `Imported ${row.name} into the team's pipeline`), "small");
  }
  return probeOf(row)?.status === "needs_login" ? loginButton(row.name, "small") : probeStatus(row);
}

/**
 * Cells are left out of the tab order, which 200 servers would make endless. Arrow keys reach them.
 * @param {Row} row
 * @param {Cell} cell
 * @param {boolean} isOpen
 */
function cellView(row, cell, isOpen) {
  const click = () => {
    selected = isOpen ? { server: "", target: "" } : { server: row.name, target: cell.target };
    changed();
  };
  const missed = cell.missed && h("span", { class: "missed warning", role: "img", "aria-label": "misses your choice" }, icon("warning"));
  const attributes = {
    type: "button",
    class: `cell state ${cell.state}`,
    tabindex: -1,
    title: cell.reasons.join("\n"),
    "aria-expanded": isOpen,
    click,
  };
  return h("td", { "data-target": cell.target }, h("button", attributes, cell.state), missed || []);
}

/** @type {Handler} */
function moveFocus(event) {
  const { target, currentTarget } = event;
  if (!(event instanceof KeyboardEvent && target instanceof HTMLElement && currentTarget instanceof HTMLElement)) return;
  const row = target.closest("tr");
  if (!row || event.altKey || event.metaKey) return; // those go back and forward
  const controlsIn = (/** @type {Element | undefined} */ parent) => [...(parent?.querySelectorAll("a, button") ?? [])];
  const controls = controlsIn(row);
  /** @type {Element | undefined} */
  let next;
  if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
    next = controls[controls.indexOf(target) + (event.key === "ArrowLeft" ? -1 : 1)];
  } else if (event.key === "ArrowUp" || event.key === "ArrowDown") {
    const rows = [...currentTarget.querySelectorAll("tr:not(.why)")];
    const other = rows[rows.indexOf(row) + (event.key === "ArrowUp" ? -1 : 1)];
    const column = [...row.children].findIndex((cell) => cell.contains(target));
    const place = controlsIn(row.children[column]).indexOf(target);
    next = controlsIn(other?.children[column])[place] ?? controlsIn(other)[0];
  }
  if (next instanceof HTMLElement) {
    event.preventDefault();
    next.focus();
  }
}
