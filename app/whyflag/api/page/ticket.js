// Markdown for a case. Everything from the script is defanged, and inside a fence that it cannot close.

import { notesOn, placeOf } from "./behaviours.js";
import { cutAt, defanged, facts, indicatorRows, lineExtents, located, shortened, summaryOf, visible } from "./text.js";

const CONTEXT = 60;
const MOST_INDICATORS = 50;
const ADDRESSES = /\b(?:https?|ftps?):\/\/[^\s'"]*|\b\d{1,3}(?:\.\d{1,3}){3}\b/gi;

function fenced(lines) {
  const body = lines.map(visible).join("\n");
  const longest = (body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${body}\n${fence}`;
}

function excerpt(text, given) {
  const [extents, spans] = [lineExtents(text), located(text, given)];
  const lines = spans.map((span) => {
    const [start, end] = extents[span.line - 1];
    const isLong = end - start > 4 * CONTEXT;
    const from = isLong ? cutAt(text, Math.max(start, span.from - CONTEXT)) : start;
    const shown = shortened(text.slice(from, end), isLong ? 3 * CONTEXT : Infinity).trim();
    return `${span.line}: ${from > start ? "..." : ""}${shown}`;
  });
  const ranked = given.map((span) => `${Math.round(100 * span.weight)}% ${shortened(span.text, CONTEXT)}`);
  return fenced([...new Set(lines), "", ...ranked].map((line) => line.replace(ADDRESSES, defanged)));
}

export function ticket(text, result) {
  const parts = [`**whyflag: ${result.verdict}** (${facts(result)})`, fenced([summaryOf(result)])];
  const behaviours = result.behaviours.flatMap((each) => [
    `${each.severity}: ${[each.name, ...notesOn(each)].join("; ")}`,
    `    ${placeOf(each.matches[0])}: ${shortened(each.matches[0].text.replace(ADDRESSES, defanged), 3 * CONTEXT)}`,
  ]);
  if (behaviours.length) parts.push("What it does:", fenced(behaviours));
  parts.push("Why this verdict:", fenced(result.reasons.map((reason) => reason.message)));
  parts.push(...result.warnings.map((warning) => `Note: ${warning.message}`));
  if (result.spans.length) parts.push(`Evidence for ${result.target}:`, excerpt(text, result.spans));
  result.layers.forEach((layer, number) => {
    if (layer.spans.length) parts.push(`Layer ${number}, ${layer.kind}:`, excerpt(layer.text, layer.spans));
  });
  const all = indicatorRows(result);
  const indicators = all.slice(0, MOST_INDICATORS).map(([, value]) => shortened(value, 300));
  if (indicators.length) parts.push(`Indicators (${indicators.length} of ${all.length}):`, fenced(indicators));
  const { name, version } = result.model;
  parts.push(`Model ${name} ${version}, method ${result.method}, SHA-256 ${result.file_sha256 ?? result.text_sha256}`);
  return `${parts.join("\n\n")}\n`;
}
