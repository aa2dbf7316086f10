// The screen of a folder that has no pipeline yet.

import { edit } from "./actions.js";
import { h } from "./dom.js";
import { place, plural } from "./format.js";
import { action, card, command, empty, failed, findings, heading, loading } from "./parts.js";
import { changed, query } from "./state.js";

const preview = query("init");
let fromHome = false;

/** @param {Snapshot} snapshot */
export function initScreen(snapshot) {
  const user = fromHome || snapshot.global;
  const { reply } = preview({ user, dry_run: true });
  const file = place(snapshot.pipeline);
  const create = () => edit("init", "init", { user, dry_run: false }, `Created ${file}`);
  const change = () => {
    fromHome = !fromHome;
    changed();
  };
  const box = h("input", { type: "checkbox", checked: user, disabled: snapshot.global, change });
  return [
    heading(
      "No pipeline here yet",
      "mcpipe can write one from the servers that your clients already have. No client's file changes.",
      reply?.result && action("init", `Create ${file}`, create, "primary"),
    ),
    h("label", { class: "labelled" }, box, "Import from the clients' files in my home folder, in place of this project's"),
    !reply && loading("Looking for your clients' files…"),
    reply?.error && failed("A pipeline cannot be written here", reply.error),
    reply?.result &&
      h("div", { class: "columns" }, foundCard(reply.result, reply.command), card(file, undefined, h("pre", { class: "whole" }, reply.result.text))),
  ];
}

/**
 * @param {Imported} imported
 * @param {string} line
 */
function foundCard({ servers, targets, diagnostics }, line) {
  const items = servers.map(({ name, from }) => {
    const tags = from.map((client) => h("span", { class: "tag" }, client));
    return h("li", { class: "tags" }, h("strong", { class: "grow" }, name), tags);
  });
  const none = empty("search", "No servers found", "The pipeline starts with an example, and you can add your own next.");
  return card(
    "What it would import",
    command(line),
    items.length > 0 ? h("ul", { class: "list" }, items) : none,
    findings(diagnostics),
    h("p", { class: "footnote" }, `It would write for ${plural(targets.length, "client")}: ${targets.join(", ")}.`),
  );
}
