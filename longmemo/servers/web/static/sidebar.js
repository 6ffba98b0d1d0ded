// The sidebar: the project, the views, the scope and the theme.

import { fill, h, icon, iconButton } from "./dom.js";
import { capitalised, memories, number, sum } from "./format.js";
import { showKeys } from "./keys.js";
import { said } from "./memory.js";
import { go, href } from "./route.js";
import { t } from "./words.js";

const SCOPE_NAMES = { repo: t("This repository"), global: t("All your repositories") };

export function drawSidebar(views, shown, overview) {
  const link = (view) =>
    h(
      "a",
      { href: href(view), "aria-current": view === shown && "page", "aria-label": t(capitalised(view)) },
      icon(view),
      h("span", t(capitalised(view))),
      view === "review" && overview.to_review && h("b.badge", number(overview.to_review)),
    );
  const project = said("small", [overview.project, overview.branch].filter(Boolean).join(" · "));
  const sidebar = document.getElementById("sidebar");
  const controls = () => [...sidebar.querySelectorAll("a, select, button")];
  const focused = controls().indexOf(document.activeElement);
  fill(
    sidebar,
    h("div.brand", h("img", { src: "/static/icon.svg", alt: "" }), h("div", h("strong", "LongMemo"), project)),
    h("nav", { "aria-label": t("Views") }, views.map(link)),
    scopePicker(shown, overview),
    h(
      "footer",
      h("small", memories(sum(Object.values(overview.kinds)))),
      iconButton("keys", t("Keyboard shortcuts (?)"), showKeys),
      iconButton("theme", t("Switch between light and dark"), switchTheme),
    ),
  );
  sidebar.hidden = false;
  controls()[focused]?.focus();
}

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
}

/** Switching back to what the system asks for follows the system again. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (localStorage.getItem("theme") ?? system) === "dark" ? "light" : "dark";
  if (wanted === system) localStorage.removeItem("theme");
  else localStorage.setItem("theme", wanted);
  applyTheme();
}

function scopePicker(view, { scope, scopes }) {
  const choices = [...new Set([...scopes, scope])];
  const option = (value) => h("option", { value, selected: value === scope }, SCOPE_NAMES[value] ?? value);
  const select = h("select", { onchange: () => go(view, { scope: select.value }) }, choices.map(option));
  return choices.length > 1 && h("label.scope", h("small", t("Scope")), select);
}
