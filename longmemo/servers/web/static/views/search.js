// Search, with why each result matched.

import { get, latest } from "../api.js";
import { fill, h, settled } from "../dom.js";
import { number } from "../format.js";
import { pagedList, row, said } from "../memory.js";
import { empty, failed, filters, searchBox } from "../parts.js";
import { note } from "../route.js";
import { t } from "../words.js";

const MOST = 30;
const STEPS = {
  depends_on: t("a dependency"),
  related: t("a related memory"),
  supersedes: t("what it replaced"),
  session: t("the same session"),
};
const NOTABLE_BOOST = 0.05;

export default function search(root, { q, kind }, overview) {
  let withWeak = false;
  const results = h("div.results", { "aria-live": "polite" });
  const refresh = latest(
    load,
    (shown) => fill(results, shown),
    (failure) => fill(results, failed(failure, refresh)),
  );
  const soon = settled(refresh, 200);
  const [box, input] = searchBox(t("Search what your agent remembers"), q, () => ((withWeak = false), soon()));
  const choose = (chosen) => ((kind = chosen), refresh());
  fill(root, h("h1.unseen", t("Search")), box, filters(overview.kinds, kind, choose), results);
  input.focus();
  refresh();
  return refresh;

  async function load() {
    const query = input.value.trim();
    note("search", { q: query, kind });
    root.classList.toggle("searching", Boolean(query)); // The filters' counts are of all memories.
    if (!query) return newest();
    const asked = { query, kind, limit: MOST, explain: true, sources: "memory", min_score: withWeak ? 0 : null };
    const hits = (await get("/v1/recall", asked)).results;
    hits.sort((one, other) => other.score - one.score); // An agent is given the lessons first.
    const weaker =
      !withWeak && h("button.more", { onclick: () => ((withWeak = true), refresh()) }, t("Show weaker matches"));
    if (!hits.length) {
      return empty("search", t("Nothing relevant"), t("An agent that asked this would be given nothing."), weaker);
    }
    const rows = hits.map((hit) => row(hit, { words: whole(hit.explain.keyword?.words), after: reasons(hit) }));
    return [
      h("h2.caption", hits.length > 1 ? t("{0} results, best first", number(hits.length)) : t("1 result")),
      h("ul.list", rows),
      hits.length < MOST && weaker,
    ];
  }

  async function newest() {
    const params = { kind, limit: MOST };
    const page = await get("/v1/memories", params);
    const advice = t('Work with your agent after `longmemo install claude-code`, or try `longmemo remember "..."`.');
    if (!page.results.length) return empty("search", t("No memories yet"), advice);
    return [h("h2.caption", t("Newest first")), pagedList(page, params)];
  }
}

/** Chinese is also matched by its single characters, which say nothing more than the word that holds them. */
function whole(words = []) {
  return words.filter((word) => word.length > 1 || !words.some((other) => other !== word && other.includes(word)));
}

/** What each channel gave. */
function reasons({ score, explain: { keyword, vector, graph, boosts = {} } }) {
  const reason = (name, detail) => h("span.reason", h("b", name), said("span", detail));
  const moved = (sign) =>
    Object.keys(boosts)
      .filter((name) => sign * (boosts[name] - 1) >= NOTABLE_BOOST)
      .map((name) => t(name))
      .join(", ");
  const percent = `${Math.round(score * 100)}%`;
  return h(
    "div.reasons",
    h("span.score", { title: t("Relevance") }, h("i", { style: { "--share": percent } }), percent),
    keyword && reason(t("Words"), whole(keyword.words).join(", ")),
    vector && reason(t("Meaning"), t("similarity {0}", vector.cosine.toFixed(2))),
    graph &&
      reason(
        t("Graph"),
        t("via {0}", graph.via.map((step) => STEPS[step] ?? step.replace(/^(entity|file):/, "")).join(", ")),
      ),
    moved(1) && reason(t("Raised by"), moved(1)),
    moved(-1) && reason(t("Lowered by"), moved(-1)),
  );
}
