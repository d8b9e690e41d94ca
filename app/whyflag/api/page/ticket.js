// Markdown for a case. Everything from the input is defanged, and inside a fence that it cannot close.

import { notesOn, placeOf } from "./behaviours.js";
import { counted, cutAt, evidenceOf, indicatorRows, lineExtents, located, period, shortened, some, summaryOf, visible } from "./text.js";

const CONTEXT = 60;
const MOST_INDICATORS = 50;
const MOST_LAYERS = 20;
const DOTTED = /[\p{L}\p{N}_-]*(?:[.\u3002][\p{L}\p{N}_-]+)+/gu;
// What no host looks like: a score, a technique, a .NET member such as Net.WebClient, and a file that is no domain.
const NO_HOST = /^\d+\.\d+$|^T\d{4}\.\d{3}$|^(?:\.?[A-Z]\w*)*\.(?:[A-Z][a-z]+){2,}$|^[\w-]*\.(?:exe|dll|ps1|psm1|bat|txt|evtx|jsonl?|csv|xml|log)$/;

/** By shape and not by a list of addresses, since a line can hold one in pieces, or cut short. */
function defangedLine(line, hosts) {
  return line
    .replace(/http/gi, "hxxp")
    .replace(/(?<!\[):\/\//g, "[://]")
    .replace(/\\\\(?=\w)/g, "[\\\\]")
    .replace(DOTTED, (name) => (NO_HOST.test(name) && !hosts.has(name.toLowerCase()) ? name : name.replace(/[.\u3002]/g, "[.]")));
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
  const ranked = given.filter((span) => span.weight).map((span) => `${Math.round(100 * span.weight)}% ${shortened(span.text, CONTEXT)}`);
  return lines.length ? [...new Set(lines), ...(ranked.length ? ["", ...ranked] : [])] : shortened(text, 5 * CONTEXT).split(/\r\n|\r|\n/);
}

function hashLine({ file_sha256: ofFile, text_sha256: ofText }, isPasted) {
  if (isPasted && ofFile) return `SHA-256 of the pasted text, with LF line ends; its file's may differ: ${ofText}`;
  return ofFile ? `SHA-256 of the file: ${ofFile}` : `SHA-256 of the logged text: ${ofText}`;
}

export function ticket({ finding, others, isPasted }) {
  const hosts = new Set(finding.other_indicators.filter((each) => each.kind === "domain").map((each) => each.value.toLowerCase()));
  const parts = [`**whyflag: ${finding.verdict}**`];

  function add(title, lines) {
    if (!lines.length) return;
    const body = lines.map((line) => defangedLine(visible(line), hosts)).join("\n");
    const fence = "`".repeat(1 + (body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2));
    parts.push(...(title ? [`${title}:`] : []), `${fence}text\n${body}\n${fence}`);
  }

  add("", [summaryOf(finding)]);
  add("What it does", finding.behaviours.flatMap((each) => [
    `${each.severity}: ${[each.name, ...notesOn(each)].join("; ")}`,
    `    ${placeOf(each.matches[0])}: ${shortened(each.matches[0].text, 3 * CONTEXT)}`,
  ]));
  add("Why this verdict", finding.reasons.map((reason) => reason.message));
  add("Notes", finding.warnings.map((warning) => warning.message));
  const files = [...new Set(finding.events.map((each) => each.source))];
  const seen = [some(finding.hosts, 20), some(finding.users, 20), period(finding), some(files, 20)].filter(Boolean);
  add(`Seen ${counted(finding.count, "time")}`, isPasted && finding.file_sha256 ? [] : seen);
  for (const result of [finding, ...others]) {
    const { title, note, spansIn } = evidenceOf(finding, result);
    add(`${title} (${note})`, excerpt(finding.text, spansIn(null)));
    const layers = [...result.layers.entries()];
    const listed = layers.filter(([number]) => spansIn(number).length || (result === finding && number < MOST_LAYERS));
    for (const [number, layer] of listed) add(`Layer ${number}, ${layer.kind}`, excerpt(layer.text, spansIn(number)));
    if (result === finding && listed.length < layers.length) parts.push(`${layers.length - listed.length} more layers are left out.`);
  }
  const indicators = indicatorRows(finding).map(([, value]) => shortened(value, 300));
  add(`Indicators (${Math.min(indicators.length, MOST_INDICATORS)} of ${indicators.length})`, indicators.slice(0, MOST_INDICATORS));
  parts.push(`Model \`${finding.model.name}\`, version ${finding.model.version}. ${hashLine(finding, isPasted)}`);
  return `${parts.join("\n\n")}\n`;
}
