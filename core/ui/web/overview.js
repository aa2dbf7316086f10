// The first screen: every server in every client.

import { edit, isRunning } from "./actions.js";
import { h, typed } from "./dom.js";
import { plural } from "./format.js";
import { icon } from "./icons.js";
import { matrix } from "./matrix.js";
import { banner, button, card, command, empty, failed, findings, heading, layerChoice, prose, stateLabel } from "./parts.js";
import { loginProgress, probeButton, probeOf, probeProgress } from "./probes.js";
import { changed } from "./state.js";

let filter = "";
let pickedProfile = "";

/** @param {string} text */
function setFilter(text) {
  filter = text;
  changed();
}

/** @param {Row} row */
function matches(row) {
  const states = row.cells.map((cell) => cell.state);
  const text = [row.name, row.endpoint, row.server?.description, row.kind === "hand_added" && "by hand", probeOf(row)?.status, ...states];
  const searched = text.filter(Boolean).join(" ").toLowerCase();
  const words = filter.toLowerCase().split(/\s+/);
  return words.every((word) => searched.includes(word));
}

/** @param {Overview} overview */
function profilePicker({ profiles, profile = "", profile_fixed_by: fixedBy }) {
  if (profiles.length === 0) return undefined;
  const shown = isRunning("use") ? pickedProfile : profile;
  /** @type {Handler} */
  const change = async (event) => {
    pickedProfile = typed(event);
    // Arrow keys pick faster than the calls end, so the last pick is sent once the one before it is done.
    for (let name; name !== pickedProfile && !isRunning("use"); ) {
      name = pickedProfile;
      await edit("use", "use", { name }, name ? `Chose the profile ${name}` : "Chose no profile");
    }
  };
  const options = ["", ...profiles.map(({ name }) => name)].map((name) => h("option", { value: name, selected: name === shown }, name || "None"));
  const title = fixedBy && `${fixedBy} chose the profile when mcpipe started`;
  return h("label", { class: "labelled", title }, "Profile", h("select", { disabled: !!fixedBy, change }, options));
}

/** @param {Overview} overview */
function table(overview) {
  if (overview.servers.length === 0) {
    const add = h("a", { class: "button primary", href: "#add" }, "Add a server");
    return empty("plus", "No servers yet", "Paste a snippet from a README, or search the registry.", add);
  }
  const rows = overview.servers.filter(matches);
  if (rows.length > 0) return matrix(overview.targets, rows);
  const clear = button("Clear the filter", () => setFilter(""));
  return empty("search", "No server matches", "The filter looks at names, commands, addresses and states.", clear);
}

/**
 * There is always one banner, so that the table does not move under the pointer when a switch makes the first change.
 * @param {Overview} overview
 */
function planBanner({ pending, targets, diagnostics }) {
  const review = h("a", { class: "button small", href: "#changes" }, "Review changes");
  if (pending > 0) return banner("warning", `Applying would change ${plural(pending, "file")}. Nothing is written until you do.`, review);
  if (targets.length === 0)
    return banner("note", prose('No client gets these servers. Give the pipeline a block such as `target "claude-code" {}`.'));
  if (diagnostics.some(({ severity }) => severity === "error")) return banner("note", "There is nothing to apply until the errors are mended.");
  return banner("ok", "Each client's file is as the pipeline says.");
}

function legend() {
  /** @type {[Cell["state"], string][]} */
  const meanings = [
    ["native", "in the client's own terms"],
    ["bridged", "through mcpipe"],
    ["off", "not given"],
    ["refused", "forbidden or broken"],
    ["drifted", "the file differs"],
  ];
  const items = meanings.map(([name, meaning]) => h("span", {}, stateLabel(name), meaning));
  return h("p", { class: "legend" }, items, h("span", { class: "hint" }, "Click a cell, or reach it by arrow keys, to see why."));
}

/**
 * @param {Overview} overview
 * @param {string} line
 */
export function overviewScreen(overview, line) {
  const servers = overview.servers.filter((row) => row.server);
  const on = servers.filter((row) => row.kind === "server" && row.server?.enabled).length;
  const summary = `${plural(servers.length, "server")}, ${on} on, in ${plural(overview.targets.length, "client")}`;
  const errors = overview.diagnostics.filter(({ severity }) => severity === "error");
  const warnings = overview.diagnostics.filter(({ severity }) => severity === "warning");
  const search = h("input", {
    type: "search",
    placeholder: "Filter by name or state",
    "aria-label": "Filter the servers",
    value: filter,
    input: (event) => setFilter(typed(event)),
  });
  return [
    heading("Overview", summary, command(line), on > 0 && probeButton("Probe all", [], "primary")),
    loginProgress() ?? probeProgress() ?? planBanner(overview),
    errors.length > 0 && failed(plural(errors.length, "error"), errors),
    h(
      "section",
      { class: "card", "data-key": "servers", "aria-label": "Servers" },
      h("div", { class: "toolbar" }, h("div", { class: "search grow" }, icon("search"), search), profilePicker(overview), layerChoice()),
      table(overview),
      overview.servers.length > 0 && legend(),
    ),
    warnings.length > 0 && card("Warnings", undefined, findings(warnings)),
  ];
}
