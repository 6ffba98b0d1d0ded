// The inbox: what waits for a person's word.

import { get, latest } from "../api.js";
import { fill, h } from "../dom.js";
import { capitalised, number } from "../format.js";
import { body, meta, said, showDetails, when } from "../memory.js";
import { actions } from "../mending.js";
import { empty, failed, filters, heading } from "../parts.js";
import { note } from "../route.js";

const REASONS = {
  captured: ["Newly captured", "accent"],
  stale: ["Stale", "warn"],
  conflict: ["Conflicting", "bad"],
  contradicts: ["Contradictory", "bad"],
  proposed: ["May replace another", "warn"],
  unlanded: ["Branch gone", "warn"],
  unused: ["Proposed for deletion", "quiet"],
};

const nameOf = (reason) => REASONS[reason]?.[0] ?? capitalised(reason);

export default function review(root, { reason }) {
  let place = 0;
  const inbox = h("div");
  const refresh = latest(load, show, (failure) => fill(inbox, failed(failure, refresh)));
  const cards = () => [...inbox.querySelectorAll("[data-item]")];
  inbox.addEventListener(
    "focusin",
    ({ target }) => (place = Math.max(0, cards().indexOf(target.closest("[data-item]")))),
  );
  fill(root, heading("Review", "Keep what is right, reword what is nearly right, and forget the rest."), inbox);
  refresh();
  return refresh;

  async function load() {
    const found = await get("/viewer/review", { reason });
    if (found.results.length || !reason) return found;
    reason = undefined; // The last of its sort was dealt with.
    return load();
  }

  function show({ results, reasons, more }) {
    note("review", { reason });
    const advice = "Captured, stale and conflicting memories arrive here, as do those proposed for deletion.";
    if (!results.length) return fill(inbox, empty("keep", "Nothing waits for review", advice));
    const choose = (chosen) => ((reason = chosen), refresh());
    const rest = more && h("p.caption", `${number(more)} more follow as you clear these.`);
    fill(inbox, filters(reasons, reason, choose, nameOf), h("ul.cards", results.map(card)), rest);
    // The next one takes the place of the last, so that the keyboard can go straight on.
    if (document.activeElement === document.body)
      cards()
        .at(Math.min(place, results.length - 1))
        .focus({ preventScroll: true });
  }
}

function card(memory) {
  const open = () => showDetails(memory.id);
  const content = h("div.content", { onclick: () => getSelection().isCollapsed && open() }, body(memory));
  const why = ([reason, detail]) =>
    h("p.ground", h("span.label", { "data-tone": REASONS[reason]?.[1] }, nameOf(reason)), said("span", detail));
  const rival = (other) =>
    h(
      "button.rival",
      { onclick: () => showDetails(other.id) },
      h("small", "The other, from ", when(other.at)),
      said("span", other.text.slice(0, 300)),
    );
  const onkeydown = (event) => event.key === "Enter" && event.target === event.currentTarget && open();
  return h(
    "li.card.pending",
    { tabindex: 0, "data-item": memory.id, onkeydown },
    Object.entries(memory.reasons).map(why),
    content,
    memory.rivals.map(rival),
    h(
      "div.bar",
      meta(memory, { shown: [] }),
      actions(memory, () => content),
    ),
  );
}
