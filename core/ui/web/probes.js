// Probes servers and logs in to them, and remembers what this tab has found.

import { cancel, isRunning, perform, report } from "./actions.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { number, plural } from "./format.js";
import { icon, spinner } from "./icons.js";
import { action, banner, button } from "./parts.js";
import { changed, state } from "./state.js";

/** @type {Map<string, {definition: string, probed: ProbedServer}>} */
const found = new Map();
/** @type {ProbeProgress | undefined} */
let progress;
/** @type {Visit | undefined} */
let visit;

/** @param {Row} row */
function definitionOf({ endpoint, server }) {
  return JSON.stringify([endpoint, server?.cwd, server?.env, server?.env_file, server?.headers]);
}

/**
 * The last probe of a server, unless its definition has changed since.
 * @param {Row} row
 */
export function probeOf(row) {
  const last = found.get(row.name);
  return last?.definition === definitionOf(row) ? last.probed : undefined;
}

/**
 * @param {string[]} names
 * @param {AbortSignal} signal
 */
async function probeNow(names, signal, patient = false) {
  const rows = state.snapshot?.overview?.servers ?? [];
  /** @param {ProbeProgress} now */
  const onProgress = (now) => {
    progress = now;
  };
  const drawing = setInterval(changed, 250); // a draw for each answer would be too many for a large table
  const reply = await call("probe", { names, patient }, { signal, progress: onProgress });
  clearInterval(drawing);
  progress = undefined;
  for (const probed of reply.result?.servers ?? []) {
    const row = rows.find(({ name }) => name === probed.name);
    if (row) found.set(row.name, { definition: definitionOf(row), probed });
  }
  return reply;
}

/**
 * @param {string} label
 * @param {string[]} names With none, it probes every server that is on.
 */
export function probeButton(label, names, kind = "", patient = false) {
  const probe = () =>
    perform("probe", async (signal) => {
      const reply = await probeNow(names, signal, patient);
      const servers = reply.result?.servers ?? [];
      const working = servers.filter(({ status }) => status === "ok").length;
      const tone = working < servers.length ? "warning" : "ok";
      report(reply, `Probed ${plural(servers.length, "server")}: ${working} working`, [], tone); // each shows its own faults
    });
  return action("probe", [icon("pulse"), label], probe, kind);
}

export function probeProgress() {
  if (!isRunning("probe")) return undefined;
  const answered = progress && progress.total - progress.waiting.length;
  return h(
    "div",
    { class: "banner note", role: "status" },
    h("span", {}, progress ? `${answered} of ${plural(progress.total, "server")} answered` : "Loading the pipeline…"),
    h("progress", { class: "grow", "aria-label": "Servers that answered", max: progress?.total, value: answered }),
    button("Stop", () => cancel("probe"), "small"),
  );
}

/** @param {Row} row */
export function probeStatus(row) {
  if (progress?.waiting.includes(row.name)) return h("span", { class: "status muted" }, spinner(), "Probing");
  const probed = probeOf(row);
  if (!probed) return h("span", { class: "status muted" }, progress && row.server?.enabled ? "Answered" : "Not probed");
  if (probed.status === "needs_login") return h("span", { class: "status warning" }, icon("key"), "Needs login");
  if (probed.status === "failed") return h("span", { class: "status error", title: probed.error }, icon("error"), "Failed");
  if (probed.changes) return h("span", { class: "status warning" }, icon("warning"), "Tools changed");
  const offered = probed.tools.filter((tool) => offers(row.server, tool.name));
  const tokens = offered.reduce((sum, tool) => sum + tool.tokens, 0);
  const title = `About ${number(tokens)} tokens. It answered in ${number(probed.latency_ms)} ms.`;
  return h("span", { class: "status ok", title }, icon("ok"), plural(offered.length, "tool"));
}

/**
 * A filter may have been edited since the probe, so its own word on each tool is not used.
 * @param {Choices | undefined} filter
 * @param {string} tool
 */
export function offers(filter, tool) {
  return (filter?.tools?.includes(tool) ?? true) && !filter?.exclude_tools?.includes(tool);
}

/** @param {string} name */
export function loginButton(name, kind = "") {
  /** @param {Visit} next */
  const onVisit = (next) => {
    visit = next;
    window.open(next.address, "_blank", "noopener");
    changed();
  };
  const logIn = () =>
    perform("login", async (signal) => {
      const reply = await call("login", { name }, { signal, progress: onVisit });
      visit = undefined;
      if (reply.result) await probeNow([name], signal);
      report(reply, reply.result?.needed ? `Logged in to ${name}` : `${name} needs no login`);
    });
  return action("login", [icon("key"), "Log in"], logIn, kind);
}

/** The link is for a browser that blocked the new tab. */
export function loginProgress() {
  if (!visit) return undefined;
  return banner(
    "note",
    `Finish the login to ${visit.title} in the tab that opened.`,
    h("a", { class: "button small", href: visit.address, target: "_blank", rel: "noopener noreferrer" }, "Open it again"),
    button("Cancel", () => cancel("login"), "small"),
  );
}
