// A text with line numbers and highlights, beside its ranked list. What is far from a highlight is folded
// away and opened a step at a time, which keeps a megabyte usable.

import { cutAt, element, lineExtents, located, shortened, visible, visibleNodes } from "./text.js";

const LINES = { whole: 150, context: 3, step: 50, unit: "lines" };
const CHARACTERS = { whole: 600, context: 150, step: 3000, unit: "characters" };

/** Nodes for [from, to): its two ends, and between them buttons that open more, beside each highlight. */
function folded(from, to, sizes, draw, { before, after, snap = (place) => place }) {
  if (to - from <= sizes.whole) return draw(from, to);
  let [start, end] = [snap(from + sizes.context), snap(to - sizes.context)];
  const gap = element("span");
  const arrows = [(before || !after) && "\u2193", after && "\u2191"].filter(Boolean);
  const label = () => arrows.forEach((arrow, at) => (gap.children[at].textContent = `${arrow} ${(end - start).toLocaleString("en")} more ${sizes.unit}`));

  function open(isUpward) {
    if (isUpward) gap.after(...draw(snap(Math.max(end - sizes.step, start)), end));
    else gap.before(...draw(start, snap(Math.min(start + sizes.step, end))));
    if (isUpward) end = snap(Math.max(end - sizes.step, start));
    else start = snap(Math.min(start + sizes.step, end));
    if (start < end) return label();
    gap.closest(".code").focus();
    gap.remove();
  }

  for (const arrow of arrows) {
    const button = gap.appendChild(element("button", { type: "button", class: "fold" }));
    button.addEventListener("click", () => open(arrow === "\u2191"));
  }
  label();
  return [...draw(from, start), gap, ...draw(end, to)];
}

function shaded(node, span) {
  node.style.setProperty("--strength", span.strength);
  return node;
}

function codeView(text, spans, marks) {
  const extents = lineExtents(text);
  const stretch = (from, to, before, after) =>
    folded(from, to, CHARACTERS, (a, b) => visibleNodes(text.slice(a, b)), { before, after, snap: (place) => cutAt(text, place) });

  function line(number) {
    const [start, end] = extents[number];
    const nodes = [];
    let position = start;
    for (const span of spans.filter((each) => each.from < end && each.to > start)) {
      const [from, to] = [Math.max(span.from, start), Math.min(span.to, end)];
      const mark = shaded(element("mark", { "data-rank": span.rank }, ...stretch(from, to)), span);
      marks[span.rank] ??= mark;
      nodes.push(...stretch(position, from, position > start, true), mark);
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
    view.append(...folded(next, number, sizes, lines, { before: next > 0, after: true }), line(number));
    next = number + 1;
  }
  view.append(...folded(next, extents.length, sizes, lines, {}));
  return view;
}

function rankedItem(span, marks) {
  const facts = [`line ${span.line}`, span.weight && `${Math.round(100 * span.weight)}%`, span.agreement && `agreement ${span.agreement.toFixed(2)}`];
  const button = element(
    "button",
    { type: "button" },
    element("code", {}, visible(shortened(span.text, 80))),
    element("span", { class: "meta" }, facts.filter(Boolean).join(" · ")),
  );
  button.addEventListener("click", () => {
    // The focus stays in the list, so that Tab goes on to the next.
    marks.forEach((mark, rank) => mark.classList.toggle("current", rank === span.rank));
    centre(marks[span.rank]);
    marks[span.rank]?.scrollIntoView({ block: "nearest" });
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

/** Scrolls its text, and not the page. */
function centre(mark) {
  const view = mark?.closest(".code");
  if (view) view.scrollTop += mark.getBoundingClientRect().top - view.getBoundingClientRect().top - view.clientHeight / 2;
}

export const showHeaviest = () => document.querySelectorAll('mark[data-rank="0"]').forEach(centre);
