// The panel that shows one memory whole: its history, what it is tied to, and where it came from.

import { get, latest } from "./api.js";
import { fill, h, icon, iconButton } from "./dom.js";
import { day, moment, number } from "./format.js";
import { kindBadge, labels, said, showDetails } from "./memory.js";
import { actions } from "./edits.js";
import { failed } from "./parts.js";
import { href } from "./route.js";
import { t } from "./words.js";

const RELATIONS = {
  depends_on: [t("Depends on"), t("Needed by")],
  related: [t("Related"), t("Related")],
  may_supersede: [t("May replace"), t("May be replaced by")],
};
const THINGS = { file: t("Files"), commit: t("Commits"), entity: t("Topics") };

const panel = document.getElementById("details");
const closer = () => iconButton("close", t("Close (Esc)"), closeDetails);
let shownId, opener;
panel.ariaLabel = t("Details of a memory");

const load = latest(
  () => get(`/viewer/memories/${shownId}`),
  (found) => present(content(found)),
  (failure) => present([h("div.bar", h("span"), closer()), failed(failure, load)]),
);

export function openDetails(id) {
  if (!panel.contains(document.activeElement)) opener = document.activeElement;
  shownId = id;
  markOpen();
  if (panel.hidden) present([h("div.bar", h("span"), closer()), h("div.results")]); // A large store takes a moment.
  load();
}

export function closeDetails() {
  if (panel.contains(document.activeElement)) opener?.focus({ preventScroll: true });
  shownId = null;
  markOpen();
  panel.hidden = true;
}

function markOpen() {
  for (const item of document.querySelectorAll("[data-item]"))
    item.classList.toggle("open", item.dataset.item === shownId);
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
    h("a.onward", { href: inGraph }, icon("graph"), t("Show its neighbourhood in the graph")),
    versions.length > 1 &&
      section(
        t("History"),
        h(
          "ol.versions",
          versions.toReversed().map((v) => version(v, memory)),
        ),
      ),
    linked(ties),
    things(ties, memory),
    section(t("Record"), record(memory)),
  ];
}

// A global memory shows beside the repository's, but has a graph of its own.
const scopeOf = (memory) => (memory.scope === "global" ? { scope: "global" } : {});
const section = (title, ...children) => h("section", h("h3", title), children);

function version(each, memory) {
  const period = each.until ? t("{0} to {1}", day(each.at), day(each.until)) : t("Since {0}", day(each.at));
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
  return links.length && section(t("Linked memories"), h("ul.links", links.map(link)));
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
  const fields = [
    ["ID", h("code", memory.id.slice(0, 8))],
    [t("Held since"), moment(memory.at)],
    [t("Recorded"), moment(memory.recorded) !== moment(memory.at) && moment(memory.recorded)],
    [t("Author"), memory.author],
    [t("Source"), memory.source],
    [t("Branch"), memory.branch],
    [t("Session"), memory.session],
    [t("Privacy"), t(memory.privacy)],
    [t("Importance"), memory.importance.toFixed(2)],
    [t("Repeats"), memory.repeats && number(memory.repeats)],
    [t("Expires"), memory.expires && moment(memory.expires)],
  ];
  return h(
    "dl",
    fields.map(([name, value]) => value && [h("dt", name), h("dd", value)]),
  );
}
