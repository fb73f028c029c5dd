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
    trial.source && section("The task's source", make("pre", {}, trial.source)));
}

function parting({ ref, parting }) {
  if (!parting) return null;
  const side = (name, event) => row("td", [name, event?.host ?? "", event?.task ?? "nothing more", make("td", { className: event?.status ?? "" }, event?.status ?? "")]);
  return section(`First difference from ${parting.other}, skipped tasks aside`, table(["ref", "host", "task", "status"], [side(ref, parting.here), side(parting.other, parting.there)]));
}

function lab({ steps }) {
  const hosts = new Map(steps.flatMap((step) => step.hosts).map((host) => [host.name, host]));
  const stepRow = (step) => row("td", [step.step ?? "setup", step.title, step.commit?.slice(0, 9) ?? "", step.limit ?? "", step.hosts.map((host) => host.name).join(", ")]);
  const hostRow = (host) => row("td", [host.name, host.ansible_host ?? "", host.ip ?? "", host.groups.join(", ")]);
  return [
    section("Steps", table(["step", "command", "commit", "limit", "hosts"], steps.map(stepRow))),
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
    const rows = shown.map(([step, task, at, results]) => row("td", [step ?? "setup", `${at.toFixed(0)} s`, task, ...hosts.map((host) => cell(Object.hasOwn(results, host) ? results[host] : undefined))]));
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
    parting(trial), trial.parts ? section("What this result vouches for", make("pre", {}, trial.parts)) : null, lab(trial), timeline(trial)));
}
addEventListener("hashchange", show);
show();
