// The frame around the screens, and the choice among them by the address.

import { clearReceipts, receipts } from "./actions.js";
import { addScreen } from "./add.js";
import { changesScreen } from "./changes.js";
import { draw, h } from "./dom.js";
import { healthScreen } from "./health.js";
import { icon } from "./icons.js";
import { initScreen } from "./init.js";
import { overviewScreen } from "./overview.js";
import { command, failed, findings, heading, loading } from "./parts.js";
import { serverScreen } from "./server.js";
import { changed, changes, refresh, state } from "./state.js";

const tabs = { overview: "Overview", changes: "Changes", health: "Health", add: "Add" };

function route() {
  const [screen, parameters] = location.hash.slice(1).split("?");
  return { screen: screen || "overview", name: new URLSearchParams(parameters).get("name") ?? "" };
}

/** @returns {Child} */
function content() {
  const { screen, name } = route();
  const { snapshot } = state;
  if (!snapshot) return !state.disconnected && loading("Reading the pipeline…");
  if (screen === "health") return healthScreen(snapshot);
  if (snapshot.missing) return initScreen(snapshot);
  if (!snapshot.overview) {
    return [
      heading("The pipeline does not load", "Mend it in your editor. This page follows as soon as you save."),
      failed("What is wrong", snapshot.error ?? []),
    ];
  }
  if (screen === "server") return serverScreen(snapshot.overview, name);
  if (screen === "changes") return changesScreen(snapshot.overview);
  if (screen === "add") return addScreen();
  return overviewScreen(snapshot.overview, snapshot.command);
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

function focusHeading() {
  document.querySelector("h1")?.focus({ preventScroll: true });
}

/** @param {string} project */
function topBar(project) {
  const { screen } = route();
  const current = screen in tabs ? screen : "overview";
  const pending = state.snapshot?.overview?.pending;
  const links = Object.entries(tabs).map(([name, label]) => {
    const count = name === "changes" && !!pending && h("span", { class: "count", title: "Files to change" }, String(pending));
    return h("a", { href: `#${name}`, "aria-current": name === current ? "page" : undefined }, label, count);
  });
  const themeLabel = "Switch between light and dark";
  return h(
    "header",
    { class: "top" },
    h("button", { type: "button", class: "button skip", click: focusHeading }, "Skip to the content"),
    h("span", { class: "brand" }, h("img", { src: "logo.svg", alt: "" }), "mcpipe"),
    h("span", { class: "project", title: state.snapshot?.pipeline }, project),
    h("nav", { "aria-label": "Screens" }, links),
    h("button", { type: "button", class: "button plain", title: themeLabel, "aria-label": themeLabel, click: switchTheme }, icon("theme")),
  );
}

/** @param {Receipt} receipt */
function receiptView({ title, tone, command: line, diagnostics }) {
  return h(
    "div",
    { class: "receipt" },
    h(
      "header",
      {},
      h("strong", { class: "status grow" }, h("span", { class: tone }, icon(tone)), title),
      command(line),
      h("button", { type: "button", class: "button plain", "aria-label": "Dismiss", click: clearReceipts }, icon("close")),
    ),
    findings(diagnostics),
  );
}

let drawnHash = location.hash;

function drawPage() {
  const project = state.snapshot?.root.split(/[/\\]/).pop() ?? "";
  draw(document.body, [
    topBar(project),
    h("main", { "data-key": location.hash }, state.disconnected && failed("This page no longer follows your files", state.disconnected), content()),
    h("div", { class: "receipts", role: "status" }, receipts.map(receiptView)),
  ]);
  document.title = [document.querySelector("h1")?.textContent, project, "mcpipe"].filter(Boolean).join(" · ");
  if (drawnHash !== location.hash) {
    drawnHash = location.hash;
    scrollTo(0, 0);
    focusHeading();
  }
}

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  const isTyping = document.activeElement?.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (event.key === "Escape") clearReceipts();
  if (event.key === "/" && !isTyping && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  }
});
addEventListener("hashchange", clearReceipts);
changes.addEventListener("change", drawPage);
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
refresh();
changed();
