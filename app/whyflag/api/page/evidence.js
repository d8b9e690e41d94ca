// A text with line numbers and highlights, beside its ranked list. What is far from a highlight is folded
// away and opened a step at a time, which keeps a megabyte usable.

import { cutAt, element, lineExtents, located, shortened, visible, visibleNodes } from "./text.js";

const LINES = { whole: 150, context: 3, step: 400, unit: "lines" };
const CHARACTERS = { whole: 600, context: 150, step: 10000, unit: "characters" };

/** Nodes for [from, to): its two ends, and between them a button that opens more. */
function folded(from, to, sizes, draw, snap = (place) => place) {
  if (to - from <= sizes.whole) return draw(from, to);
  let start = snap(from + sizes.context);
  const end = snap(to - sizes.context);
  const button = element("button", { type: "button", class: "fold" });
  const label = () => (button.textContent = `${(end - start).toLocaleString("en")} more ${sizes.unit}`);
  button.addEventListener("click", () => {
    const next = snap(Math.min(start + sizes.step, end));
    button.before(...draw(start, next));
    start = next;
    if (start < end) label();
    else {
      button.closest(".code").focus();
      button.remove();
    }
  });
  label();
  return [...draw(from, start), button, ...draw(end, to)];
}

function shaded(node, span) {
  node.style.setProperty("--strength", span.strength);
  return node;
}

function codeView(text, spans, marks) {
  const extents = lineExtents(text);
  const stretch = (from, to) =>
    folded(from, to, CHARACTERS, (a, b) => visibleNodes(text.slice(a, b)), (place) => cutAt(text, place));

  function line(number) {
    const [start, end] = extents[number];
    const nodes = [];
    let position = start;
    for (const span of spans.filter((each) => each.from < end && each.to > start)) {
      const [from, to] = [Math.max(span.from, start), Math.min(span.to, end)];
      const mark = shaded(element("mark", { tabindex: "-1", "data-rank": span.rank }, ...stretch(from, to)), span);
      marks[span.rank] ??= mark;
      nodes.push(...stretch(position, from), mark);
      position = to;
    }
    nodes.push(...stretch(position, end));
    return element("div", { class: "line", "data-number": number + 1 }, element("span", {}, ...nodes));
  }

  const lines = (from, to) => Array.from({ length: to - from }, (_, at) => line(from + at));
  const sizes = extents.length > LINES.whole ? { ...LINES, whole: 4 * LINES.context } : LINES;
  const view = element("div", { class: "code", tabindex: "0", role: "group", "aria-label": "Text with highlights" });
  let next = 0;
  for (const number of new Set(spans.map((span) => span.line - 1))) {
    view.append(...folded(next, number, sizes, lines), line(number));
    next = number + 1;
  }
  view.append(...folded(next, extents.length, sizes, lines));
  return view;
}

function rankedItem(span, marks) {
  const agreement = span.agreement === null ? "" : ` · agreement ${span.agreement.toFixed(2)}`;
  const button = element(
    "button",
    { type: "button" },
    element("code", {}, visible(shortened(span.text, 80))),
    element("span", { class: "meta" }, `line ${span.line} · ${Math.round(100 * span.weight)}%${agreement}`),
  );
  button.addEventListener("click", () => {
    marks[span.rank]?.scrollIntoView({ block: "center" });
    marks[span.rank]?.focus();
  });
  return element("li", {}, shaded(button, span));
}

export function evidenceView(text, given) {
  const [spans, marks] = [located(text, given), []];
  const view = element("div", { class: "evidence" }, codeView(text, spans, marks));
  const items = spans.toSorted((first, second) => first.rank - second.rank).map((span) => rankedItem(span, marks));
  if (items.length) view.append(element("ol", { class: "ranked", "aria-label": "Highlights by weight" }, ...items));
  return view;
}

/** Scrolls each text, and not the page, to its heaviest highlight. */
export function showHeaviest() {
  for (const view of document.querySelectorAll(".code")) {
    const mark = view.querySelector('mark[data-rank="0"]');
    const below = mark ? mark.getBoundingClientRect().top - view.getBoundingClientRect().top : 0;
    view.scrollTop += below - view.clientHeight / 2;
  }
}
