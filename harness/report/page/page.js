"use strict";
const { trials, bisect } = JSON.parse(document.getElementById("data").textContent);
const distinct = (values) => [...new Set(values)];

// Children become text nodes, so no text from a run is ever read as HTML.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child !== null && child !== undefined));
  return element;
}
const row = (tag, cells) => make("tr", {}, cells.map((cell) => (cell instanceof HTMLTableCellElement ? cell : make(tag, {}, cell))));
const table = (head, rows) => make("div", { className: "scroll" }, make("table", {}, row("th", head), rows));
const section = (title, ...body) => make("section", {}, make("h3", {}, title), ...body);
const fields = (object) => Object.entries(object).filter(([, value]) => value !== null).map(([key, value]) => `${key}: ${value}`).join("\n");

function overview(current) {
  const refs = distinct(trials.map((trial) => trial.ref));
  const cell = (scenario, ref) => {
    const own = trials.filter((trial) => trial.scenario === scenario && trial.ref === ref);
    const link = (trial) => make("p", {}, make("a", { href: `#${trials.indexOf(trial)}`, ariaCurrent: trial === current ? "true" : null }, `${trial.label}: ${trial.verdict}`));
    return make("td", { className: own.at(-1)?.label ?? "" }, own.map(link));
  };
  const rows = distinct(trials.map((trial) => trial.scenario)).map((name) => row("td", [name, ...refs.map((ref) => cell(name, ref))]));
  return [table(["scenario", ...refs], rows), ...(bisect ? [section("Bisect", make("pre", {}, bisect))] : [])];
}

function failure(trial) {
  const differences = (trial.nearest?.differences ?? []).map((one) => make("p", {}, `It differs in ${one.field}.`));
  return make("div", { className: "beside" },
    trial.failure && section("Failure", make("pre", {}, fields(trial.failure))),
    trial.signatures.length ? section(`Known error: ${trial.known}`, make("pre", {}, trial.signatures.map(fields).join("\n\nor\n\n")), differences) : null,
    trial.source && section(`The task, at ${trial.failure?.source}`, make("pre", {}, trial.source)));
}

function parting({ ref, parting }) {
  if (!parting) return null;
  const side = (name, event) => row("td", [name, event?.host ?? "", event?.task ?? "nothing more", make("td", { className: event?.status ?? "" }, event?.status ?? "")]);
  return section(`First difference from ${parting.other}, skipped tasks aside`, table(["ref", "host", "task", "status"], [side(ref, parting.here), side(parting.other, parting.there)]));
}

function journal(trial) {
  return trial.journal ? section(`The end of ${trial.failure.host}'s journal`, make("pre", { id: "journal" }, trial.journal)) : null;
}

// A diff is drawn only when it is opened, since a new cluster has thousands of lines.
function change({ kind, name, how, diff }) {
  const title = `${["file", "object"].includes(kind) ? "" : kind.replace("-", " ") + " "}${name}: ${how}`;
  if (!diff) return make("p", {}, title);
  const line = (text) => make("span", { className: { "+": "ok", "-": "failed", "@": "quiet" }[text[0]] ?? "" }, `${text}\n`);
  const details = make("details", {}, make("summary", {}, title));
  details.addEventListener("toggle", () => details.append(make("pre", {}, diff.trimEnd().split("\n").map(line))), { once: true });
  return details;
}

function changes(trial) {
  const host = (one) => make("details", { open: one.outside_limit },
    make("summary", { className: one.outside_limit ? "ignored" : "" }, `${one.host ?? "Kubernetes objects"}${one.outside_limit ? ", outside the limit" : ""} (${one.changes.length})`),
    one.changes.map(change));
  const part = ({ title, hosts, unrecorded }) => [
    make("h4", {}, title), ...hosts.map(host), hosts.length || unrecorded.length ? null : make("p", {}, "No difference."),
    unrecorded.length ? make("p", {}, `Not recorded: ${unrecorded.join(", ")}`) : null];
  return trial.changes.length ? section("Changes", trial.changes.flatMap(part)) : null;
}

function lab({ steps, fates }) {
  const hosts = new Map(steps.flatMap((step) => step.hosts).map((host) => [host.name, host]));
  const stepRow = (step, at) => row("td", [step.step ?? "setup", step.title, make("td", { className: fates[at] === "never ran" ? "ignored" : "" }, fates[at]), step.commit?.slice(0, 9) ?? "", step.limit ?? "", step.hosts.map((host) => host.name).join(", ")]);
  const hostRow = (host) => row("td", [host.name, host.ansible_host ?? "", host.ip ?? "", host.groups.join(", ")]);
  return [
    section("Steps", table(["step", "command", "", "commit", "limit", "hosts"], steps.map(stepRow))),
    section("Hosts", table(["host", "ansible_host", "ip", "groups"], [...hosts.values()].map(hostRow))),
  ];
}

function timeline(trial) {
  const hosts = distinct(trial.timeline.flatMap(([, , , results]) => Object.keys(results)));
  const search = make("input", { type: "search", placeholder: "Search tasks, hosts, statuses and messages", ariaLabel: "Search", value: new URLSearchParams(location.search).get("search") ?? "" });
  const skipped = make("input", { type: "checkbox" });
  const body = make("div", { id: "timeline" });
  const draw = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const shown = trial.timeline.filter(([, task, , results]) => {
      const text = `${task} ${Object.entries(results).flat(2).join(" ")}`.toLowerCase();
      return words.every((word) => text.includes(word)) && (skipped.checked || Object.values(results).some(([status]) => status !== "skipped"));
    });
    const cell = ([status, message] = ["", ""]) => make("td", { className: status, title: message }, status);
    const name = (task, source) => make("td", {}, task, make("br"), make("small", { className: "quiet" }, source));
    const rows = shown.map(([step, task, at, results, source]) => row("td", [step ?? "setup", `${at.toFixed(0)} s`, name(task, source), ...hosts.map((host) => cell(Object.hasOwn(results, host) ? results[host] : undefined))]));
    body.replaceChildren(make("p", { className: "quiet" }, `${shown.length} of ${trial.timeline.length} tasks`), table(["step", "at", "task", ...hosts], rows));
  };
  search.oninput = skipped.onchange = draw;
  draw();
  return section("Timeline", search, make("label", {}, skipped, " show skipped tasks"), body);
}

function show() {
  const trial = trials[location.hash.slice(1)] ?? trials.find((one) => one.failure) ?? trials[0];
  document.getElementById("overview").replaceChildren(...overview(trial));
  document.getElementById("trial").replaceChildren(make("div", {},
    make("h2", {}, `${trial.scenario} at ${trial.ref}: ${trial.headline}`),
    make("p", {}, trial.title), make("p", { className: "quiet" }, trial.how),
    trial.reason && make("pre", {}, trial.reason),
    failure(trial), trial.causes.map(([heading, text]) => section(heading[0].toUpperCase() + heading.slice(1), make("pre", {}, text))),
    journal(trial), parting(trial), trial.parts ? section("What this result vouches for", make("pre", {}, trial.parts)) : null, lab(trial), timeline(trial), changes(trial)));
  // The timeline and the journal scroll within the page, so the failure's text stays in sight.
  const failed = trial.failure && [...document.querySelectorAll("#timeline td.failed, #timeline td.unreachable")].at(-1);
  if (failed) failed.closest(".scroll").scrollTop = failed.offsetTop - 200;
  document.getElementById("journal")?.scrollTo(0, 1e9);
}
addEventListener("hashchange", show);
show();
