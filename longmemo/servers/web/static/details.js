// The panel that shows one memory whole: its history, what it is tied to, and where it came from.

import { get, latest } from "./api.js";
import { fill, h, icon, iconButton } from "./dom.js";
import { capitalised, count, day, moment } from "./format.js";
import { kindBadge, labels, said, showDetails } from "./memory.js";
import { actions } from "./mending.js";
import { failed } from "./parts.js";
import { href } from "./route.js";

const RELATIONS = {
  depends_on: ["Depends on", "Needed by"],
  related: ["Related", "Related"],
  may_supersede: ["May replace", "May be replaced by"],
};
const THINGS = { file: "Files", commit: "Commits", entity: "Topics" };

const panel = document.getElementById("details");
const closer = () => iconButton("close", "Close (Esc)", closeDetails);
let shownId, opener;

const load = latest(
  () => get(`/viewer/memories/${shownId}`),
  (found) => present(content(found)),
  (failure) => present([h("div.bar", closer()), failed(failure, load)]),
);

export function openDetails(id) {
  if (!panel.contains(document.activeElement)) opener = document.activeElement;
  shownId = id;
  load();
}

export function closeDetails() {
  if (panel.contains(document.activeElement)) opener?.focus({ preventScroll: true });
  shownId = null;
  panel.hidden = true;
}

/** After a change: show the memory that now stands, or close. */
export function followChange(id) {
  if (shownId) id && panel.contains(document.activeElement) ? openDetails(id) : closeDetails();
}

function present(children) {
  if (!shownId) return;
  fill(panel, children).hidden = false;
  panel.scrollTop = 0;
  panel.focus({ preventScroll: true });
}

function content({ memory, versions, ties }) {
  const text = said("p.text", memory.text);
  const doubted = !memory.until && (!memory.confirmed || memory.stale || memory.conflicts.length > 0);
  const inGraph = href("graph", { focus: memory.id, ...scopeOf(memory) });
  return [
    h("div.bar", h("div.meta", kindBadge(memory.kind), labels(memory)), closer()),
    memory.title && said("h2", memory.title),
    text,
    memory.why && said("p.why", memory.why),
    actions(memory, () => text, { keepable: doubted }),
    h("a.onward", { href: inGraph }, icon("graph"), "Show its neighbourhood in the graph"),
    versions.length > 1 &&
      section(
        "History",
        h(
          "ol.versions",
          versions.toReversed().map((v) => version(v, memory)),
        ),
      ),
    linked(ties),
    things(ties, memory),
    section("Record", record(memory)),
  ];
}

// A global memory shows beside the repository's, but has a graph of its own.
const scopeOf = (memory) => (memory.scope === "global" ? { scope: "global" } : {});
const section = (title, ...children) => h("section", h("h3", title), children);

function version(each, memory) {
  const period = each.until ? `${day(each.at)} to ${day(each.until)}` : `Since ${day(each.at)}`;
  const attributes = { "aria-current": each.id === memory.id && "true", onclick: () => showDetails(each.id) };
  const wording = said("span", (each.title ?? each.text).slice(0, 200));
  return h(each.until ? "li.ended" : "li", h("button", attributes, h("small", period), wording));
}

function linked(ties) {
  const links = ties.filter((tie) => tie.type === "memory" && tie.relation in RELATIONS);
  const link = (tie) => {
    const relation = h("small", RELATIONS[tie.relation][Number(tie.incoming)]);
    return h("li", h("button", { onclick: () => showDetails(tie.id) }, relation, said("span", tie.text)));
  };
  return links.length && section("Linked memories", h("ul.links", links.map(link)));
}

function things(ties, memory) {
  return Object.entries(THINGS).map(([type, title]) => {
    const found = new Map(ties.filter((tie) => tie.type === type).map((tie) => [tie.id, tie]));
    const chip = ({ id, text }) =>
      h("a.chip", { href: href("graph", { focus: id, ...scopeOf(memory) }) }, icon(type), thingName(type, text));
    return found.size && section(title, h("div.chips", [...found.values()].map(chip)));
  });
}

export const thingName = (type, text) => said("span", type === "commit" ? text.slice(0, 8) : text);

function record(memory) {
  const fields = {
    id: h("code", memory.id.slice(0, 8)),
    "held since": moment(memory.at),
    recorded: moment(memory.recorded) !== moment(memory.at) && moment(memory.recorded),
    author: memory.author,
    source: memory.source,
    branch: memory.branch,
    session: memory.session,
    privacy: memory.privacy,
    importance: memory.importance.toFixed(2),
    repeated: memory.repeats && count(memory.repeats, "time"),
    expires: memory.expires && moment(memory.expires),
  };
  const given = Object.entries(fields).filter(([, value]) => value);
  return h(
    "dl",
    given.map(([name, value]) => [h("dt", capitalised(name)), h("dd", value)]),
  );
}
