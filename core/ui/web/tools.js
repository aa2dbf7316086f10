// A server's tools: what each costs, how often it is called, and whether clients get it.

import { edit, isRunning } from "./actions.js";
import { callPanel } from "./call.js";
import { h } from "./dom.js";
import { number, plural } from "./format.js";
import { icon } from "./icons.js";
import { card, empty, findings, layerOf, prose } from "./parts.js";
import { offers, probeButton, probeOf } from "./probes.js";
import { changed } from "./state.js";

/** The tool whose form is open. */
let selected = { server: "", tool: "" };

/**
 * @param {Row} row
 * @param {Usage | undefined} usage
 */
export function toolsCard(row, usage) {
  const probed = probeOf(row);
  if (!probed) {
    const probe = probeButton("Probe", [row.name], "primary");
    return card("Tools", undefined, empty("pulse", "Not probed yet", "A probe starts the server once, lists its tools and ends it.", probe));
  }
  if (probed.status === "needs_login") return card("Tools", undefined, empty("key", "This server needs a login", "Log in to see its tools."));
  if (probed.status === "failed") {
    const summary = [probed.error, probed.cause].filter(Boolean).join(": ");
    const waitLonger = !!probed.remedy?.includes("--timeout") && probeButton("Allow it two minutes", [row.name], "primary", true);
    return card("Tools", waitLonger, findings([{ severity: "error", summary, remedy: probed.remedy, details: probed.stderr }]));
  }
  const tools = probed.tools.toSorted((a, b) => b.tokens - a.tokens);
  const offered = tools.filter((tool) => offers(row.server, tool.name));
  const tokens = offered.reduce((sum, tool) => sum + tool.tokens, 0);
  const total = `${offered.length} of ${plural(tools.length, "tool")} offered, about ${plural(tokens, "token")} in each prompt`;
  return card("Tools", h("span", { class: "muted" }, total), findings(warningsOf(probed)), table(row, tools, usage), usage && usageNote(usage));
}

/**
 * @param {ProbedServer} probed
 * @returns {Diagnostic[]}
 */
function warningsOf({ warnings = [], changes = [] }) {
  const unpinned = changes.map(({ tool }) => `the tool ${tool} is not as it was pinned; \`mcpipe probe --pin\` accepts that`);
  return [...warnings, ...unpinned].map((summary) => ({ severity: "warning", summary }));
}

/** @param {Usage} usage */
function usageNote({ days, uncounted }) {
  const blind = ` Those of ${uncounted.join(", ")} are not counted. To count them, set \`start = "lazy"\` on the server.`;
  const text = `Calls are those of the last ${days} days that passed through mcpipe, as in \`mcpipe stats\`.${uncounted.length > 0 ? blind : ""}`;
  return h("p", { class: "footnote" }, prose(text));
}

/**
 * @param {string} kind
 * @param {number} value
 * @param {number} max
 */
function bar(kind, value, max) {
  const drawn = h("progress", { class: kind, value, max, "aria-hidden": true });
  return h("td", { "data-label": kind }, h("div", { class: "bar" }, drawn, h("span", {}, number(value))));
}

/**
 * @param {Row} row
 * @param {Tool[]} tools
 * @param {Usage | undefined} usage
 */
function table(row, tools, usage) {
  const calls = new Map(usage?.tools.map((tool) => [tool.name, tool.calls]));
  const mostTokens = Math.max(1, ...tools.map((tool) => tool.tokens));
  const mostCalls = Math.max(1, ...calls.values());
  const rows = tools.map((tool) => {
    const isOpen = selected.server === row.name && selected.tool === tool.name;
    const click = () => {
      selected = { server: isOpen ? "" : row.name, tool: tool.name };
      changed();
    };
    const attributes = {
      type: "button",
      class: "button small",
      "aria-label": `${isOpen ? "Close" : "Try"} ${tool.name}`,
      "aria-expanded": isOpen,
      click,
    };
    const line = h(
      "tr",
      { "data-key": tool.name, class: offers(row.server, tool.name) ? undefined : "dimmed" },
      h(
        "th",
        { scope: "row" },
        h("label", {}, checkbox(row, tool.name), tool.name),
        h("p", { class: isOpen ? "muted" : "muted clamp" }, tool.description),
      ),
      bar("tokens", tool.tokens, mostTokens),
      bar("calls", calls.get(tool.name) ?? 0, mostCalls),
      h("td", {}, h("button", attributes, isOpen ? "Close" : [icon("play"), "Try"])),
    );
    return [line, isOpen && h("tr", { "data-key": tool.name, class: "why" }, h("td", { colspan: 4 }, callPanel(row.name, tool)))];
  });
  const head = ["Tool", "Cost in tokens", "Calls", ""].map((title) => h("th", { scope: "col" }, title));
  return h("table", { class: "tools" }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows));
}

/**
 * @param {Row} row
 * @param {string} tool
 */
function checkbox(row, tool) {
  const { local, whom, choices } = layerOf(row);
  const key = `tools ${row.name} ${tool}`;
  const enabled = !offers(choices, tool);
  const change = () => {
    edit(key, "tools", { name: row.name, tool, enabled, local }, `Switched the tool ${tool} ${enabled ? "on" : "off"} for ${whom}`);
    changed();
  };
  // The page does not know the real name of a tool that has a secret in it.
  if (tool.includes("****")) return h("input", { type: "checkbox", checked: !enabled, disabled: true, title: "A part of its name is masked" });
  return h("input", { type: "checkbox", checked: isRunning(key) ? enabled : !enabled, "aria-busy": isRunning(key), change });
}
