// Adds servers from a pasted snippet or from the registry.

import { isRunning, perform } from "./actions.js";
import { call } from "./api.js";
import { h, typed } from "./dom.js";
import { place, serverLink } from "./format.js";
import { icon } from "./icons.js";
import { action, card, command, empty, findings, heading, layerChoice, loading, submitting } from "./parts.js";
import { refresh, state } from "./state.js";

const draft = { snippet: "", name: "", word: "", alias: "" };
/** @type {Reply<Found> | undefined} */
let found;
/**
 * The last attempt to add. Its ref is the registry's name for the server, or empty for a snippet.
 * @type {{ref: string, reply: Reply<Added>, asked: Setting[]} | undefined}
 */
let last;
/** @type {Map<string, string>} */
const settings = new Map();

const example = `{
  "mcpServers": {
    "memory": {
      "command": "npx",
      "args": ["-y", "@modelcontextprotocol/server-memory"]
    }
  }
}`;

/**
 * @param {keyof typeof draft} name
 * @returns {Attributes}
 */
function bound(name) {
  /** @type {Handler} */
  const input = (event) => {
    draft[name] = typed(event);
  };
  return { name, value: draft[name], input, autocomplete: "off", spellcheck: "false" };
}

/** @param {"name" | "alias"} name */
function nameField(name) {
  return h("input", { ...bound(name), class: "grow", placeholder: "Name (optional)", "aria-label": "Name" });
}

/** @param {string} ref */
function add(ref) {
  if (last?.ref !== ref) {
    settings.clear();
    draft.alias = "";
  }
  const what = ref ? { ref, name: draft.alias.trim(), values: Object.fromEntries(settings) } : { snippet: draft.snippet, name: draft.name.trim() };
  return perform(`add ${ref}`, async () => {
    const reply = await call("add", { ...what, local: state.local });
    await refresh();
    last = { ref, reply, asked: reply.settings ?? (last?.ref === ref ? last.asked : []) };
    if (reply.result && !ref) Object.assign(draft, { snippet: "", name: "" });
  });
}

/** @param {string} ref */
function outcome(ref) {
  if (last?.ref !== ref) return undefined;
  const { result, error = [], command: line, settings: missing } = last.reply;
  if (ref && !result) return retryForm(ref, missing ? [] : error, last.asked);
  if (!result) return h("div", { class: "outcome", role: "alert" }, findings(error));
  const links = result.servers.map(({ name }) => h("a", { class: "button small", href: serverLink(name) }, `Open ${name}`));
  return h(
    "div",
    { class: "outcome stack", role: "status" },
    h("strong", { class: "status ok" }, icon("ok"), `Added to ${place(result.file)}`),
    h("pre", {}, result.block),
    findings(result.diagnostics),
    command(line),
    h("div", { class: "actions" }, h("a", { class: "button small primary", href: "#changes" }, "Review changes"), links),
  );
}

/**
 * Asks for the values that a server needs, and for another name if its own is taken.
 * @param {string} ref
 * @param {Diagnostic[]} error
 * @param {Setting[]} missing
 */
function retryForm(ref, error, missing) {
  const fields = missing.map(({ id, description, choices }) => {
    const value = settings.get(id) ?? "";
    /** @type {Attributes} */
    const common = { name: id, required: true, input: (event) => settings.set(id, typed(event)) };
    const options = ["", ...(choices ?? [])].map((choice) => h("option", { value: choice, selected: choice === value }, choice));
    const control = choices ? h("select", common, options) : h("input", { ...common, value, autocomplete: "off" });
    return h("label", { class: "field" }, h("code", {}, id), control, h("span", { class: "hint" }, description));
  });
  return h(
    "form",
    { class: "outcome stack", submit: submitting(() => add(ref)) },
    h("div", { role: "alert" }, findings(error) || "This server needs some values."),
    fields,
    h("div", { class: "actions" }, nameField("alias"), action(`add ${ref}`, "Add with these values", undefined, "primary")),
  );
}

function snippetCard() {
  const form = h(
    "form",
    { class: "stack", submit: submitting(() => add("")) },
    h("p", { class: "muted" }, "From a README, in any client's format. A secret in it is kept out of the pipeline."),
    h("textarea", { ...bound("snippet"), class: "code snippet", required: true, placeholder: example, "aria-label": "Snippet" }),
    h("div", { class: "actions" }, nameField("name"), action("add ", [icon("plus"), "Add to the pipeline"], undefined, "primary")),
  );
  return card("Paste a snippet", undefined, h("div", { class: "padded" }, form, outcome("")));
}

function search() {
  return perform("search", async (signal) => {
    found = await call("search", { word: draft.word.trim() }, { signal });
  });
}

/** @param {RegistryServer} server */
function registryItem({ name, version, description, kinds = [], status }) {
  const tags = [version, ...kinds].map((tag) => h("span", { class: "tag" }, tag));
  const text = h(
    "div",
    { class: "grow" },
    h("strong", {}, name),
    h("p", { class: "muted" }, description),
    h("p", { class: "tags" }, tags, status === "deprecated" && h("span", { class: "tag warning" }, status)),
  );
  const control = action(`add ${name}`, "Add", () => add(name), "small");
  return h("li", { "data-key": name }, h("div", { class: "entry" }, text, control), outcome(name));
}

function results() {
  if (isRunning("search")) return loading("Searching…");
  if (!found) return empty("search", "Find a server", "Search by a part of its name, such as postgres.");
  if (!found.result) return findings(found.error ?? []);
  const { servers, diagnostics } = found.result;
  if (servers.length === 0) return empty("search", "No server has that in its name", "Try a shorter word.");
  return [h("ul", { class: "list" }, servers.map(registryItem)), findings(diagnostics)];
}

function registryCard() {
  const field = h("input", { ...bound("word"), type: "search", required: true, placeholder: "Part of a name", "aria-label": "Part of a name" });
  const form = h(
    "form",
    { class: "toolbar", submit: submitting(search) },
    h("div", { class: "search grow" }, icon("search"), field),
    action("search", "Search"),
  );
  return card("Search the registry", command(found?.command), form, results());
}

export function addScreen() {
  const summary = state.local
    ? "Adding edits your personal layer. A client whose file is in git may not get the server."
    : "Adding edits the pipeline. Your clients get the server when you apply.";
  return [heading("Add a server", summary, layerChoice()), h("div", { class: "columns" }, snippetCard(), registryCard())];
}
