import { behaviourView } from "./behaviours.js";
import { recordsIn, weightiest } from "./events.js";
import { evidenceView, showHeaviest } from "./evidence.js";
import { element, facts, indicatorRows, shortened, summaryOf, visible } from "./text.js";
import { ticket } from "./ticket.js";

const MOST_OPEN_LAYERS = 12;
const MOST_LISTED = 300;

const byId = (id) => document.getElementById(id);
let catalogue = { models: [], limits: {} };
let file = null; // in place of the pasted text
let shown = null;
let pending = null;

function say(message, failed = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("failed", failed);
}

async function call(route, options) {
  const response = await fetch(route, options);
  const body = await response.json().catch(() => null);
  if (response.status === 401) {
    byId("key").focus();
    throw new Error("The service needs a valid API key.");
  }
  if (!response.ok || !body) throw new Error(body?.error?.message ?? `The service answered ${response.status}.`);
  return body;
}

async function explain(method, signal) {
  const [key, options] = [byId("key").value.trim(), { model: byId("model").value, method }];
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const post = (route, fields) => {
    const body = JSON.stringify({ ...fields, ...options });
    return call(route, { method: "POST", headers: { ...headers, "Content-Type": "application/json" }, body, signal });
  };
  const explainFile = () => {
    if (file.size > catalogue.limits.max_body_bytes) throw new Error("The file is larger than the service takes.");
    const query = new URLSearchParams({ ...options, with_text: true });
    const asBytes = { ...headers, "Content-Type": "application/octet-stream" };
    return call(`explain?${query}`, { method: "POST", headers: asBytes, body: file, signal });
  };
  const decoded = file ? await explainFile() : null; // the service knows the encodings
  const text = decoded?.text ?? byId("text").value;
  const events = recordsIn(text);
  const fromEvents = events && weightiest((await post("explain/events", { events })).results);
  return fromEvents ?? decoded ?? { ...(await post("explain", { text })), text };
}

function layerView(layer, number, isOpen) {
  const parent = layer.parent === null ? "the text" : `layer ${layer.parent}`;
  const view = element("details", { class: "layer" }, element("summary", {}, `Layer ${number}: ${layer.kind}, decoded from ${parent}`));
  const fill = () => view.children.length > 1 || view.append(evidenceView(layer.text, layer.spans));
  view.addEventListener("toggle", fill);
  view.open = isOpen;
  if (isOpen) fill();
  return view;
}

const limited = (nodes, total, tag) =>
  total > nodes.length ? [...nodes, element(tag, { class: "meta" }, `${total - nodes.length} more are in the API's answer.`)] : nodes;

function panel(result) {
  const without = result.evidence ? ` · ${result.evidence.score_without_spans.toFixed(3)} without the highlights` : "";
  const heading = element("h3", {}, `Evidence for ${result.target} `, element("span", { class: "meta" }, result.method + without));
  const layers = [...result.layers.entries()].filter(([number, layer]) => number < MOST_LISTED || layer.spans.length);
  const views = layers.map(([number, layer]) =>
    layerView(layer, number, layer.spans.length > 0 || result.layers.length <= MOST_OPEN_LAYERS),
  );
  const body = [evidenceView(result.text, result.spans), ...limited(views, result.layers.length, "p")];
  return element("section", { class: "panel", "data-tone": result.target }, heading, ...body);
}

function show(results) {
  [shown] = results;
  byId("verdict").textContent = byId("verdict").dataset.tone = shown.verdict;
  byId("summary").textContent = (file ? `${visible(file.name)}: ` : "") + visible(summaryOf(shown));
  byId("behaviour-list").replaceChildren(...shown.behaviours.map(behaviourView));
  byId("behaviours").hidden = !shown.behaviours.length;
  byId("reasons").replaceChildren(...shown.reasons.map((reason) => element("li", {}, reason.message)));
  byId("facts").textContent = `The model: ${facts(shown)}`;
  const notes = new Set(results.flatMap((result) => result.warnings.map((warning) => warning.message)));
  byId("warnings").replaceChildren(...[...notes].map((note) => element("li", {}, note)));
  byId("panels").replaceChildren(...results.map(panel));
  const indicators = indicatorRows(shown);
  const items = indicators
    .slice(0, MOST_LISTED)
    .map(([kind, value]) => element("li", { "data-kind": kind }, element("code", {}, visible(shortened(value, 500)))));
  byId("indicator-list").replaceChildren(...limited(items, indicators.length, "li"));
  byId("indicators").hidden = !items.length;
  byId("ticket").hidden = true;
  byId("result").hidden = false;
  showHeaviest();
}

async function submit({ moveFocus = true } = {}) {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  byId("result").hidden = true; // an old verdict must never stand beside new input
  if (!file && !byId("text").value) return say("Paste a script or choose a file first.", true);
  say("Working...");
  try {
    const methods = [byId("method").value, byId("compare").value].filter(Boolean);
    show(await Promise.all(methods.map((method) => explain(method, signal))));
    say("");
    if (moveFocus) byId("verdict").focus();
  } catch (error) {
    if (!signal.aborted) say(error instanceof TypeError ? "The request could not be sent." : error.message, true);
  }
}

function useFile(chosen) {
  if (!chosen) return;
  file = chosen;
  byId("text").value = byId("file").value = "";
  byId("text").placeholder = visible(chosen.name);
  submit();
}

function listMethods() {
  const { methods } = catalogue.models.find((model) => model.name === byId("model").value);
  const first = methods.includes("consensus") ? "consensus" : "gradient-x-input";
  byId("method").replaceChildren(...methods.map((method) => new Option(method, method, false, method === first)));
  byId("compare").replaceChildren(new Option("nothing", ""), ...methods.map((method) => new Option(method)));
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
byId("text").addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit());
byId("text").addEventListener("input", () => {
  file = null;
  byId("text").placeholder = "";
});
byId("file").addEventListener("change", () => useFile(byId("file").files[0]));
byId("model").addEventListener("change", listMethods);
for (const id of ["model", "method", "compare"]) byId(id).addEventListener("change", () => shown && submit({ moveFocus: false }));
for (const name of ["dragover", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (name === "drop") useFile(event.dataTransfer.files[0]);
  });
}
byId("copy").addEventListener("click", async () => {
  const box = byId("ticket");
  box.value = ticket(shown.text, shown);
  try {
    await navigator.clipboard.writeText(box.value);
    say("Copied as Markdown.");
  } catch {
    box.hidden = false; // browsers give the clipboard only to HTTPS pages and localhost
    box.focus();
    box.select();
    say("Press Ctrl+C to copy.");
  }
});

try {
  catalogue = await call("models");
  const names = catalogue.models.map((model) => model.name);
  byId("model").replaceChildren(...names.map((name) => new Option(name, name, false, name === "powershell")));
  listMethods();
} catch {
  say("The service is not answering. Reload the page to try again.", true);
}
