// The findings, to sort, filter and open.

import { markOf, onMarks } from "./marks.js";
import { byId, counted, element, period, shortened, some, summaryOf, visible } from "./text.js";

const AT_ONCE = 200;
const byTime = (field, sign) => (a, b) => !a[field] - !b[field] || sign * (Date.parse(a[field]) - Date.parse(b[field]) || 0);
const ORDERS = {
  "Most urgent first": () => 0,
  "Oldest first": byTime("first_time", 1),
  "Newest first": byTime("last_time", -1),
  "Most often seen first": (a, b) => b.count - a.count,
  "By host": (a, b) => !a.hosts.length - !b.hosts.length || (a.hosts[0] ?? "").localeCompare(b.hosts[0] ?? ""),
};
const [FLAGGED, ALL] = ["Flagged", "All verdicts"];

let state = null;

export function hideList() {
  state = null;
  byId("list").hidden = true;
}

export function showList({ findings, summary }, open, opensFirst) {
  state = { findings, flagged: summary.findings, open, opened: opensFirst ? findings[0] : null, most: AT_ONCE, words: new Map() };
  const verdicts = new Set(findings.map((each) => each.verdict));
  byId("show").replaceChildren(...[...(summary.findings ? [FLAGGED] : []), ALL, ...verdicts].map((each) => new Option(each)));
  byId("filter").value = "";
  byId("list").hidden = false;
  draw();
}

function wordsOf(finding) {
  if (!state.words.has(finding)) {
    const { text, summary, hosts, users, behaviours, events, layers, near_copies: copies } = finding;
    const texts = [...layers, ...copies].map((each) => each.text);
    const named = behaviours.flatMap((each) => [each.name, ...each.attack]);
    const sources = new Set(events.map((each) => each.source));
    state.words.set(finding, [text, summary, summaryOf(finding), ...hosts, ...users, ...named, ...sources, ...texts].join("\n").toLowerCase());
  }
  return state.words.get(finding);
}

function draw() {
  const [show, words] = [byId("show").value, byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean)];
  const kept = state.findings
    .filter((each, rank) => show === ALL || (show === FLAGGED ? rank < state.flagged : each.verdict === show))
    .filter((each) => words.every((word) => wordsOf(each).includes(word)))
    .sort(ORDERS[byId("sort").value]);
  byId("findings").replaceChildren(...kept.slice(0, state.most).map(row));
  byId("listed").textContent = `${kept.length.toLocaleString("en")} of ${counted(state.findings.length, "finding")}`;
  byId("more").hidden = kept.length <= state.most;
}

function row(finding) {
  const mark = markOf(finding);
  const facts = [counted(finding.count, "time"), some(finding.hosts), some(finding.users), period(finding)];
  const notes = finding.warnings.filter((each) => !each.code.startsWith("no_"));
  const button = element(
    "button",
    { type: "button", "data-tone": finding.verdict, "aria-current": finding === state.opened },
    element("span", {}, element("b", {}, finding.verdict), mark ? element("i", {}, ` marked ${mark}`) : "", " ", visible(summaryOf(finding))),
    element("code", {}, visible(shortened(finding.text.slice(0, 400).replace(/\s+/g, " "), 160))),
    element("span", { class: "meta" }, visible(facts.filter(Boolean).join(" · "))),
    notes.length ? element("span", { class: "note" }, visible(notes[0].message)) : "",
  );
  button.addEventListener("click", () => {
    state.opened = finding;
    for (const each of byId("findings").querySelectorAll("button")) each.setAttribute("aria-current", each === button);
    state.open(finding, !matchMedia("(min-width: 64rem)").matches); // on a narrow screen it opens below the list
  });
  return element("li", {}, button);
}

byId("sort").replaceChildren(...Object.keys(ORDERS).map((each) => new Option(each)));
for (const id of ["filter", "show", "sort"]) byId(id).addEventListener("input", draw);
byId("more").addEventListener("click", () => {
  state.most += AT_ONCE;
  draw();
});
onMarks(() => state && draw());
