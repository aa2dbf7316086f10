// The pieces that several screens use.

import { edit, isRunning } from "./actions.js";
import { h } from "./dom.js";
import { place } from "./format.js";
import { icon, spinner } from "./icons.js";
import { changed, state } from "./state.js";

/**
 * @param {Child} label
 * @param {Handler} click
 */
export function button(label, click, kind = "") {
  return h("button", { type: "button", class: `button ${kind}`, click }, label);
}

/**
 * A button that shows when its work is under way. It is never disabled, which would take the focus from it.
 * @param {string} key
 * @param {Child} label
 * @param {Handler} [click] Without it, the button submits its form.
 */
export function action(key, label, click, kind = "") {
  const busy = isRunning(key);
  return h("button", { type: click ? "button" : "submit", class: `button ${kind}`, "aria-busy": busy, click }, busy && spinner(), label);
}

/**
 * @param {string} title
 * @param {Child} summary
 * @param {Child[]} actions
 */
export function heading(title, summary, ...actions) {
  return h(
    "header",
    { class: "heading" },
    h("div", { class: "grow" }, h("h1", { tabindex: -1 }, title), h("p", { class: "muted" }, summary)),
    h("div", { class: "actions" }, actions),
  );
}

/**
 * @param {string} title
 * @param {Child} aside
 * @param {Child[]} body
 */
export function card(title, aside, ...body) {
  return h("section", { class: "card", "data-key": title, "aria-label": title }, h("header", {}, h("h2", {}, title), aside), body);
}

/**
 * @param {"note" | "ok" | "warning"} tone
 * @param {Child} text
 * @param {Child[]} actions
 */
export function banner(tone, text, ...actions) {
  return h("div", { class: `banner ${tone}`, role: "status" }, icon(tone), h("span", { class: "grow" }, text), actions);
}

/**
 * @param {Parameters<typeof icon>[0]} mark
 * @param {string} title
 * @param {Child} text
 * @param {Child[]} actions
 */
export function empty(mark, title, text, ...actions) {
  return h("div", { class: mark === "ok" ? "empty ok" : "empty" }, icon(mark), h("h3", {}, title), h("p", { class: "muted" }, text), actions);
}

/** @param {string} text */
export function loading(text) {
  return h("div", { class: "empty muted", role: "status" }, spinner(), text);
}

/**
 * Shows the parts of mcpipe's messages that stand in backticks as code.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

/**
 * mcpipe's messages are clauses. One that begins with a name, such as git, keeps its spelling.
 * @param {string} clause
 */
export function sentence(clause) {
  return prose(clause.replace(/^(a|after|an|cannot|it|its|no|server|the|there|this) /, (word) => word.charAt(0).toUpperCase() + word.slice(1)));
}

/**
 * Joins the findings that differ only in their places and tags, and puts the worst first.
 * @param {Finding[]} all
 */
export function folded(all) {
  /** @type {Map<string, Finding & {labels: Set<string>, places: Set<string>}>} */
  const faults = new Map();
  for (const found of all) {
    const key = JSON.stringify([found.severity, found.summary, found.remedy, found.fix, found.details]);
    const fault = faults.get(key) ?? { ...found, labels: new Set(), places: new Set() };
    faults.set(key, fault);
    for (const tag of found.tags ?? []) fault.labels.add(tag);
    if (found.file) fault.places.add(place(found.file, found.line));
  }
  const order = ["error", "warning", "note"];
  return [...faults.values()].sort((a, b) => order.indexOf(a.severity) - order.indexOf(b.severity));
}

/** @param {Finding[]} all */
export function findings(all) {
  const items = folded(all).map(({ severity, summary, remedy, fix, details, labels, places }) => {
    const where = [[...labels].map((label) => h("span", { class: "tag" }, label)), h("span", { class: "path" }, [...places].join(", "))];
    const text = [
      h("p", { class: "summary" }, sentence(summary)),
      remedy && h("p", { class: "remedy" }, prose(remedy)),
      fix && h("pre", {}, fix),
      details && h("pre", {}, details.join("\n")),
      labels.size + places.size > 0 && h("p", { class: "tags" }, where),
    ];
    const mark = h("span", { class: severity, role: "img", "aria-label": severity }, icon(severity));
    return h("li", { class: "finding" }, mark, h("div", { class: "grow" }, text));
  });
  return items.length > 0 && h("ul", { class: "findings" }, items);
}

/**
 * @param {string} title
 * @param {Diagnostic[]} diagnostics
 */
export function failed(title, diagnostics) {
  return h("section", { class: "card failed", role: "alert" }, h("header", {}, h("h2", {}, title)), findings(diagnostics));
}

let copied = "";

/**
 * Shows the command that does the same in a terminal.
 * @param {string | undefined} line
 */
export function command(line) {
  if (!line) return undefined;
  const copy = async () => {
    await navigator.clipboard.writeText(line);
    copied = line;
    changed();
  };
  const label = copied === line ? "Copied" : "Copy the command";
  const control = h("button", { type: "button", title: label, "aria-label": label, click: copy }, icon(copied === line ? "check" : "copy"));
  return h("span", { class: "command" }, h("code", {}, line), control);
}

/** @param {Cell["state"]} name */
export function stateLabel(name) {
  return h("span", { class: `state ${name}` }, name);
}

/** Chooses whether edits go to the personal layer or to the pipeline. */
export function layerChoice() {
  if (state.snapshot?.global) return undefined;
  /** @type {(label: string, local: boolean, title: string) => Node} */
  const option = (label, local, title) => {
    const change = () => {
      state.local = local;
      sessionStorage.setItem("layer", local ? "local" : "team");
      changed();
    };
    return h("label", { title }, h("input", { type: "radio", name: "layer", checked: state.local === local, change }), label);
  };
  return h(
    "div",
    { class: "labelled", role: "radiogroup", "aria-label": "Whom edits are for" },
    "Edit for",
    h(
      "div",
      { class: "segments" },
      option("Me", true, "Edits go to your personal layer, which git ignores"),
      option("The team", false, "Edits go to the pipeline"),
    ),
  );
}

/**
 * Says which layer an edit of a server goes to, and what that layer has chosen. Only the personal one knows a person's own server.
 * @param {Row} row
 */
export function layerOf(row) {
  const local = state.local || !row.team;
  return { local, whom: local || state.snapshot?.global ? "you" : "the team", choices: local ? row.server : row.team };
}

/** @param {Row} row */
export function serverSwitch(row) {
  const { local, whom, choices } = layerOf(row);
  const key = `switch ${row.name}`;
  const enabled = !choices?.enabled;
  const done = `Switched ${row.name} ${enabled ? "on" : "off"} for ${whom}`;
  return h("button", {
    type: "button",
    class: "switch",
    role: "switch",
    "aria-label": `${row.name} for ${whom}`,
    "aria-checked": isRunning(key) ? enabled : !enabled,
    "aria-busy": isRunning(key),
    click: () => edit(key, "switch", { name: row.name, enabled, local }, done),
  });
}

/**
 * Makes the handler for a form's submit event.
 * @param {() => void} work
 * @returns {Handler}
 */
export function submitting(work) {
  return (event) => {
    event.preventDefault();
    work();
  };
}
