// What was injected into each recent prompt.

import { get, latest } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { count, memories } from "../format.js";
import { kindBadge, labels, said, showDetails, when } from "../memory.js";
import { empty, failed, heading } from "../parts.js";

const MOMENTS = {
  prompt: "A prompt whose text was not kept",
  session_start: "A session started",
  subagent_start: "A subagent started",
  before_edit: "A file was about to be edited",
  after_tool: "A tool had run",
};

export default function prompts(root) {
  const log = h("div");
  const advice =
    "After `longmemo install claude-code`, or another agent, each prompt shows here with what it was given.";
  const show = ({ results }) =>
    fill(log, results.length ? h("ul.cards", results.map(card)) : empty("prompts", "No prompts yet", advice));
  const refresh = latest(
    () => get("/viewer/prompts"),
    show,
    (failure) => fill(log, failed(failure, refresh)),
  );
  fill(root, heading("Prompts", "What memory gave your agent at each turn, newest first."), log);
  refresh();
  return refresh;
}

function card({ prompt, moment, time, session, tokens, ids, memories: given }) {
  const title = prompt ? said("p.text", prompt.slice(0, 400)) : h("p.text.occasion", MOMENTS[moment] ?? moment);
  const size = tokens ? `${memories(ids.length)}, about ${count(tokens, "token")}` : "nothing new was given";
  const gone = ids.length - given.length;
  return h(
    "li.card.turn",
    h(
      "header",
      icon(moment === "prompt" ? "prompts" : "timeline"),
      h("div", title, h("div.meta", when(time), h("span", `session ${session.slice(0, 8)}`), h("span", size))),
    ),
    ids.length && h("ul.given", given.map(line), gone && h("li.gone", `${memories(gone)} forgotten since`)),
  );
}

function line(memory) {
  const attributes = { "data-item": memory.id, onclick: () => showDetails(memory.id) };
  return h("li", h("button", attributes, kindBadge(memory.kind), said("span.wording", memory.text), labels(memory)));
}
