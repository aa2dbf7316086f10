// The findings of doctor and audit.

import { cancel, isRunning, perform } from "./actions.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { plural } from "./format.js";
import { icon } from "./icons.js";
import { action, banner, button, card, command, empty, findings, folded, heading, loading } from "./parts.js";
import { query, refresh } from "./state.js";

const doctor = query("doctor");
const audit = query("audit");

/**
 * The checks that started servers. They hold until the overview changes.
 * @type {{snapshot: string, diagnosis?: Reply<Diagnosis>, audited: Reply<Audited>} | undefined}
 */
let live;

/** @param {Snapshot} snapshot */
function startServers(snapshot) {
  return perform("live", async (signal) => {
    const diagnosis = snapshot.missing ? undefined : await call("doctor", { live: true }, { signal });
    const audited = await call("audit", { live: true }, { signal });
    if (!signal.aborted) live = { snapshot: JSON.stringify(snapshot), diagnosis, audited };
  });
}

function checkAgain() {
  live = undefined;
  return perform("check", refresh);
}

/** @param {Snapshot} snapshot */
export function healthScreen(snapshot) {
  if (live?.snapshot !== JSON.stringify(snapshot)) live = undefined;
  const diagnosis = snapshot.missing ? undefined : (live?.diagnosis ?? doctor({ live: false }).reply);
  const audited = live?.audited ?? audit({ live: false }).reply;
  const stop = button("Stop", () => cancel("live"), "small");
  return [
    heading(
      "Health",
      live ? "From your files, and from starting each server." : "From your files alone. No server was started.",
      action("check", "Check again", checkAgain),
      action("live", [icon("pulse"), "Start the servers and check"], () => startServers(snapshot), "primary"),
    ),
    isRunning("live") && banner("note", "Starting each server as its client would…", stop),
    !snapshot.missing && section("Doctor", diagnosis, doctorFindings, "Each client should get its servers as the pipeline declares them."),
    section("Audit", audited, auditFindings, "No rule has anything to report on your clients' files."),
  ];
}

/**
 * @template {Envelope} Result
 * @param {string} title
 * @param {Reply<Result> | undefined} reply
 * @param {(result: Result) => Finding[]} list
 * @param {string} fine
 */
function section(title, reply, list, fine) {
  if (!reply) return card(title, undefined, loading("Checking…"));
  if (!reply.result) return card(title, command(reply.command), findings(reply.error ?? []));
  const all = [...list(reply.result), ...reply.result.diagnostics];
  const counts = ["error", "warning", "note"].map((severity) => {
    const count = folded(all).filter((fault) => fault.severity === severity).length;
    return count > 0 && h("span", { class: `tag ${severity}` }, plural(count, severity));
  });
  return card(title, [h("span", { class: "tags grow" }, counts), command(reply.command)], findings(all) || empty("ok", "No findings", fine));
}

/** @param {Diagnosis} diagnosis */
function doctorFindings({ targets }) {
  return (targets ?? []).flatMap(({ target, findings }) => (findings ?? []).map((found) => ({ ...found, tags: [target] })));
}

/** @param {Audited} audited */
function auditFindings({ findings }) {
  return findings.map((found) => ({ ...found, tags: [found.rule] }));
}
