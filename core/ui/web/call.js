// The form that calls a tool, and its result.

import { cancel, isRunning, perform } from "./actions.js";
import { call } from "./api.js";
import { h, typed } from "./dom.js";
import { icon } from "./icons.js";
import { action, button, command, findings, submitting } from "./parts.js";
import { argumentsOf, asList, asObject, asText, fieldsOf } from "./schema.js";
import { changed } from "./state.js";

/**
 * What was typed for a tool. `json` is set while the arguments are edited as a whole.
 * @typedef {{values: Map<string, string>, json?: string, reply?: Reply<Called>}} Draft
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/**
 * @param {string} name
 * @param {Tool} tool
 */
export function callPanel(name, tool) {
  const key = `call ${name} ${tool.name}`;
  /** @type {Draft} */
  const draft = drafts.get(key) ?? { values: new Map() };
  drafts.set(key, draft);
  const fields = fieldsOf(tool.input_schema);
  const submit = submitting(() =>
    perform(key, async (signal) => {
      draft.reply = undefined;
      draft.reply = await call("call", { name, tool: tool.name, arguments: draft.json ?? argumentsOf(fields, draft.values) }, { signal });
    }),
  );
  const switchEditor = () => {
    draft.json = draft.json === undefined ? argumentsOf(fields, draft.values) : undefined;
    changed();
  };
  /** @type {Handler} */
  const input = (event) => {
    draft.json = typed(event);
  };
  const editor =
    draft.json === undefined
      ? fields.map((field) => fieldView(field, draft.values, true))
      : h("textarea", { class: "code", rows: 5, "aria-label": "Arguments as JSON", spellcheck: "false", value: draft.json, input });
  const buttons = h(
    "div",
    { class: "actions" },
    action(key, [icon("play"), "Call"], undefined, "primary"),
    button(draft.json === undefined ? "Edit as JSON" : "Back to the form", switchEditor, "plain"),
    isRunning(key) && button("Stop", () => cancel(key)),
  );
  const none = fields.length === 0 && draft.json === undefined && h("p", { class: "muted" }, "This tool names no arguments.");
  return h(
    "div",
    { class: "columns call" },
    h("form", { class: "stack", submit }, h("div", { class: "stack" }, none, editor), buttons),
    h("div", { class: "stack result", role: "status" }, resultView(draft.reply)),
  );
}

const patterns = { integer: "-?(0|[1-9]\\d*)", number: "-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+\\-]?\\d+)?" };
const hints = { string: "text", integer: "integer", number: "number", lines: "one on each line", json: "JSON", choice: "", object: "" };

/**
 * @param {Field} field
 * @param {Map<string, string>} values
 * @param {boolean} isNeeded Whether the object around the field must be given.
 * @returns {Node}
 */
function fieldView(field, values, isNeeded) {
  const required = field.required && isNeeded;
  const hint = [hints[field.kind], field.required && "required"].filter(Boolean).join(", ");
  const title = [h("code", {}, field.name), h("span", { class: "hint" }, hint)];
  const description = field.description && h("span", { class: "hint" }, field.description);
  if (field.kind === "object") {
    const inner = field.fields.map((other) => fieldView(other, values, required));
    return h("fieldset", { class: "stack" }, h("legend", {}, title), description, inner);
  }
  return h("label", { class: "field" }, h("span", {}, title), control(field, values, required), description);
}

/**
 * @param {Field} field
 * @param {Map<string, string>} values
 * @param {boolean} required
 */
function control({ id, name, kind, choices, fallback }, values, required) {
  const value = values.get(id) ?? "";
  const shown = (/** @type {unknown} */ json) => asText(json) || JSON.stringify(json);
  const placeholder = fallback === undefined ? "" : `default: ${shown(fallback)}`;
  /** @type {Attributes} */
  const common = { name, required, input: (event) => values.set(id, typed(event)) };
  if (kind === "choice") {
    const options = choices.map((choice) =>
      h("option", { value: JSON.stringify(choice), selected: JSON.stringify(choice) === value }, shown(choice)),
    );
    return h("select", common, h("option", { value: "" }, placeholder), options);
  }
  if (kind === "integer" || kind === "number") return h("input", { ...common, value, placeholder, pattern: patterns[kind], autocomplete: "off" });
  return h("textarea", { ...common, value, placeholder, rows: 1, spellcheck: "false", class: kind === "json" ? "code" : undefined });
}

/** @param {Reply<Called> | undefined} reply */
function resultView(reply) {
  if (reply?.error) return [findings(reply.error), command(reply.command)];
  if (!reply?.result) return h("p", { class: "muted" }, "The call is real: the tool does whatever it does. Its result appears here.");
  const { json } = reply.result;
  const { isError, content } = parsed(json);
  const blocks = asList(content).map(blockView);
  const tone = isError ? "error" : "ok";
  return [
    h("strong", { class: `status ${tone}` }, icon(tone), isError ? "The tool reported an error" : "The tool answered"),
    blocks,
    h("details", { open: blocks.length === 0 }, h("summary", {}, "The whole result"), h("pre", {}, json)),
    command(reply.command),
  ];
}

/** @param {string} json */
function parsed(json) {
  try {
    return asObject(JSON.parse(json));
  } catch {
    return {}; // a masked number is no longer JSON
  }
}

/** @param {unknown} value */
function blockView(value) {
  const { type, text, data, mimeType, uri, resource } = asObject(value);
  if (type === "image" && /^image\/(png|jpeg|gif|webp)$/.test(asText(mimeType))) {
    return h("img", { src: `data:${mimeType};base64,${asText(data)}`, alt: "An image from the tool" });
  }
  const embedded = asObject(resource);
  return h("pre", {}, asText(text ?? embedded.text ?? `[${asText(type)} ${asText(uri ?? embedded.uri ?? mimeType)}]`));
}
