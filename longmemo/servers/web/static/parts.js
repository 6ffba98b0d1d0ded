// Pieces that several views share: headings, filters, and what shows when there is nothing to show.

import { fill, h, icon } from "./dom.js";
import { capitalised, number } from "./format.js";
import { t } from "./words.js";

let toastTimer;

/** Our messages put commands between backticks. */
export function prose(message) {
  return message.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
}

export function heading(title, subtitle) {
  return h("div.heading", h("h1", title), h("p", subtitle));
}

export function empty(picture, title, advice, ...more) {
  return h("div.empty", icon(picture), h("h2", title), h("p", prose(advice)), more);
}

export function failed(failure, retry) {
  const shown = empty(
    "warning",
    t("That did not work"),
    failure.message,
    h("button", { onclick: retry }, t("Try again")),
  );
  shown.setAttribute("role", "alert");
  return shown;
}

/** Run `action` as someone types, but not while an input method is still composing a word. */
export function searchBox(label, value, action) {
  const input = h("input", {
    type: "search",
    value,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    spellcheck: "false",
    oninput: (event) => event.isComposing || action(),
    oncompositionend: action,
  });
  return [h("label.search-box", icon("search"), input, h("kbd", "/")), input];
}

/** One of several choices, or all. `counts` maps each choice to how many it holds. */
export function filters(counts, chosen, choose, label = (kind) => capitalised(t(kind))) {
  const chip = (value, ...content) =>
    h("button.filter", { "aria-pressed": String(value === chosen), onclick: (event) => pick(event, value) }, content);
  const pick = ({ currentTarget }, value) => {
    for (const each of row.children) each.setAttribute("aria-pressed", each === currentTarget);
    choose(value);
  };
  const chips = Object.entries(counts).map(([value, size]) => chip(value, label(value), h("small", number(size))));
  const row = h("div.filters", { role: "group", "aria-label": t("Show only") }, chip(undefined, t("All")), chips);
  return chips.length > 1 || chosen ? row : null;
}

export function toast(message, { action, isFailure } = {}) {
  const place = document.getElementById("toast");
  clearTimeout(toastTimer);
  fill(place, h(isFailure ? "div.failure" : "div", h("span", prose(message)), action));
  toastTimer = setTimeout(() => fill(place), isFailure || action ? 12_000 : 3000);
}
