// The plan as a diff, with apply and undo.

import { edit, isRunning, perform, receipts, report } from "./actions.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { place, plural } from "./format.js";
import { icon } from "./icons.js";
import { action, banner, card, command, empty, failed, findings, heading, loading } from "./parts.js";
import { changed, query, refresh } from "./state.js";

const plan = query("plan");
let force = false;
/** The digests of the plan that the user first saw here, and of the one on the screen. */
let first = "";
let shown = "";

addEventListener("hashchange", () => {
  first = "";
  shown = "";
});

function apply() {
  const digest = shown;
  return perform("apply", async () => {
    const reply = await call("apply", { digest, force });
    await refresh();
    if (reply.stale) {
      receipts.push({ title: "Not applied: the plan was out of date", tone: "error", command: "", diagnostics: [] });
      return;
    }
    first = "";
    report(reply, `Applied the changes to ${plural(reply.result?.files.filter(isChanged).length ?? 0, "file")}`);
  });
}

/** @param {string[]} files */
function undoCard(files) {
  const undo = async () => {
    await edit("undo", "undo", {}, "Put the files back as they were before the last run");
    first = "";
  };
  const names = files.map((file) => h("span", { class: "tag path" }, place(file)));
  return card(
    "Last run",
    action("undo", [icon("undo"), "Undo"], undo),
    h(
      "div",
      { class: "padded stack" },
      h("p", { class: "muted" }, "Undo puts these files back. The pipeline stays as it is."),
      h("p", { class: "tags" }, names),
    ),
  );
}

function forceChoice() {
  const change = () => {
    force = !force;
    first = "";
    changed();
  };
  return h("label", { class: "labelled" }, h("input", { type: "checkbox", checked: force, change }), "Replace entries that are not mcpipe's");
}

/** @param {FileChange} file */
function isChanged({ action }) {
  return action !== "keep" && action !== "fail";
}

/** @param {Overview} overview */
export function changesScreen(overview) {
  const { reply, loading: isLoading } = plan({ force });
  const undo = overview.last_run.length > 0 && undoCard(overview.last_run);
  if (!reply?.result) {
    return [heading("Changes", "What applying would write."), reply?.error ? failed("There is no plan", reply.error) : loading("Planning…"), undo];
  }
  const { files, diagnostics, digest } = reply.result;
  const count = files.filter(isChanged).length;
  const isSettled = !isLoading && !isRunning("apply") && !isRunning("undo");
  if (!first && isSettled) first = count > 0 ? digest : "";
  shown = digest;
  const having = (/** @type {Severity} */ wanted) => diagnostics.filter(({ severity }) => severity === wanted);
  const errors = having("error");
  const views = files.filter((file) => isChanged(file) || file.entries).map(fileView);
  const upToDate = empty("ok", "Everything is up to date", "Each client's file is as the pipeline says.");
  return [
    heading(
      "Changes",
      count > 0 ? `${plural(count, "file")} would change. Nothing is written until you apply.` : "Nothing to apply.",
      command(reply.command),
      count > 0 && action("apply", "Apply", apply, "primary"),
    ),
    count > 0 && isSettled && first !== digest && banner("warning", "The plan has changed since you opened this screen. This is the new one."),
    errors.length > 0 && failed(plural(errors.length, "error"), errors),
    (force || files.some((file) => file.action === "fail")) && forceChoice(),
    having("warning").length > 0 && card("Warnings", undefined, findings(having("warning"))),
    h("div", { class: "stack" }, views, views.length === 0 && errors.length === 0 && h("div", { class: "card" }, upToDate)),
    undo,
    having("note").length > 0 && card("Notes", undefined, findings(having("note"))),
  ];
}

const verbs = { create: "new", update: "changed", delete: "deleted", keep: "unchanged", adopt: "adopted", fail: "failed" };

/** @param {FileChange} file */
function fileView({ path, action, targets = [], entries = [], diff }) {
  const blocks = entries.map((entry) => diffView(entry.action === "adopt" ? [`  ${entry.name} is as wanted, and is adopted`] : (entry.diff ?? [])));
  const lines = [...(diff ?? []), ...entries.flatMap((entry) => entry.diff ?? [])];
  /** @type {(sign: string, kind: string) => Child} */
  const tally = (sign, kind) => {
    const count = lines.filter((line) => line.startsWith(sign)).length;
    return count > 0 && h("span", { class: `tally ${kind}` }, `${sign}${count}`);
  };
  const title = [
    h("strong", { class: "path" }, place(path)),
    h("span", { class: `tag ${action}` }, verbs[action]),
    h("span", { class: "muted grow" }, targets.join(", ")),
    tally("+", "ok"),
    tally("-", "error"),
  ];
  if (!diff && entries.length === 0) return h("div", { class: "card file", "data-key": path }, h("div", { class: "title" }, icon("file"), title));
  return h("details", { class: "card file", "data-key": path, open: true }, h("summary", { class: "title" }, title), diff && diffView(diff), blocks);
}

/** @param {string[]} lines */
function diffView(lines) {
  const views = lines.map((line) => h(line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span", {}, line));
  return h("div", { class: "diff" }, views);
}
