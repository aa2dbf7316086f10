// One server: its tools, where it came from, and what each client gets.

import { h } from "./dom.js";
import { place } from "./format.js";
import { icon } from "./icons.js";
import { reasons } from "./matrix.js";
import { card, command, empty, failed, findings, heading, layerChoice, loading, serverSwitch, stateLabel } from "./parts.js";
import { loginButton, loginProgress, probeButton, probeOf, probeProgress, probeStatus } from "./probes.js";
import { query } from "./state.js";
import { toolsCard } from "./tools.js";

const explain = query("server");

/**
 * @param {Overview} overview
 * @param {string} name
 */
export function serverScreen(overview, name) {
  const back = h("a", { class: "back", href: "#overview" }, icon("back"), "All servers");
  const row = overview.servers.find((other) => other.name === name && (other.server || other.kind === "refused"));
  if (!row) {
    const gone = empty("search", "The pipeline has no such server", "It may have been renamed or removed.");
    return [back, heading(name, ""), h("div", { class: "card" }, gone)];
  }
  const { reply } = explain({ name });
  if (row.kind === "refused" || !row.server) {
    return [
      back,
      heading(name, "No client gets this server."),
      reply?.error ? failed("Why it is refused", reply.error) : loading("Reading the pipeline…"),
    ];
  }
  const probed = probeOf(row);
  const needsLogin = probed?.status === "needs_login";
  const details = reply?.result;
  const summary = [probeStatus(row), row.server.description && h("span", { class: "description" }, row.server.description)];
  const controls = [
    h("label", { class: "labelled parted" }, serverSwitch(row), "Enabled"),
    layerChoice(),
    needsLogin && loginButton(name, "primary"),
    probed && probeButton("Probe again", [name]),
  ];
  return [
    back,
    heading(name, summary, controls),
    probeProgress(),
    loginProgress(),
    reply?.error && failed("The server cannot be explained", reply.error),
    !!details?.diagnostics.length && card("Messages", undefined, findings(details.diagnostics)),
    toolsCard(row, details?.usage),
    !reply && loading("Reading the pipeline…"),
    details &&
      h(
        "div",
        { class: "columns" },
        h("div", { class: "stack" }, definitionCard(row.server, row.endpoint), originCard(details, reply.command)),
        clientsCard(row, details.targets),
      ),
  ];
}

/**
 * @param {ServerView} server
 * @param {string} [endpoint]
 */
function definitionCard(server, endpoint) {
  /** @type {(values: Record<string, string> | undefined, separator: string) => string} */
  const pairs = (values, separator) =>
    Object.entries(values ?? {})
      .map((pair) => pair.join(separator))
      .join("\n");
  const fields = {
    [server.transport]: endpoint,
    cwd: server.cwd,
    env: pairs(server.env, "="),
    env_file: server.env_file && place(server.env_file),
    headers: pairs(server.headers, ": "),
    headers_helper: server.headers_helper,
    timeout: server.timeout,
    start: server.start,
    idle_timeout: server.idle_timeout,
    shared: server.shared ? "true" : "",
    tools: server.tools && (server.tools.join(", ") || "none"),
    exclude_tools: server.exclude_tools?.join(", "),
  };
  const rows = Object.entries(fields).map(([label, value]) => value && [h("dt", {}, label), h("dd", {}, value)]);
  return card("Definition", undefined, h("dl", { class: "fields" }, rows));
}

/**
 * @param {ServerDetails} details
 * @param {string} line
 */
function originCard({ server, replaced = [], plugin }, line) {
  /** @type {(kind: string, layer: string, where: string, text: string) => Node} */
  const step = (kind, layer, where, text) =>
    h(
      "li",
      { class: kind },
      h("p", { class: "tags" }, h("strong", {}, layer), h("span", { class: "path" }, where)),
      h("p", { class: "muted" }, text),
    );
  /** @type {(source: Source, kind: string, what: string) => Node} */
  const definition = (source, kind, what) => {
    const from = source.name === "pipeline" || source.name === source.layer ? "A server block" : `The source ${source.name}`;
    const more = Object.entries(source.details ?? {}).map((pair) => `\n${pair.join(": ")}`);
    return step(kind, source.layer, place(source.file ?? "", source.line), `${from} ${what}${more.join("")}`);
  };
  const steps = [
    replaced.map((loser) => definition(loser.source, "replaced", "defined it, and is replaced")),
    definition(server.source, "wins", "defines it"),
    (server.overrides ?? []).map(({ layer, file, line, field }) => step("override", layer, place(file, line), `Overrides ${field}`)),
  ];
  const skills = !!plugin?.skills?.length && h("p", { class: "footnote" }, `Its plugin also has the skills ${plugin.skills.join(", ")}.`);
  return card("Where it came from", command(line), h("ol", { class: "layers" }, steps), skills);
}

/**
 * @param {Row} row
 * @param {TargetView[]} targets
 */
function clientsCard(row, targets) {
  const clients = row.cells.map((cell) => {
    const entries = targets.filter((target) => target.name === cell.target && target.rendered);
    return h(
      "li",
      { "data-key": cell.target },
      h("p", { class: "tags" }, h("strong", { class: "grow" }, cell.target), stateLabel(cell.state)),
      reasons(cell),
      entries.map(({ file = "", rendered }) => h("details", {}, h("summary", {}, `Entry for ${place(file)}`), h("pre", {}, rendered))),
    );
  });
  const none = empty("file", "No clients", "The pipeline has no target yet.");
  return card("What each client gets", undefined, clients.length > 0 ? h("ul", { class: "list" }, clients) : none);
}
