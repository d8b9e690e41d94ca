// The form, and the rule that all that is shown belongs to what is in it.

import { hideFinding, showFinding } from "./finding.js";
import { hideList, showList } from "./list.js";
import { hideOverview, showOverview } from "./overview.js";
import { call } from "./service.js";
import { byId, say, shortened, visible } from "./text.js";

const PASTED = "pasted text";

let catalogue = { models: [], limits: {} };
let files = []; // in place of the pasted text
let pending = new AbortController();
let opening = new AbortController();
let isSubmitted = false;

function clear() {
  pending.abort();
  isSubmitted = false;
  hideOverview();
  hideList();
  hideFinding();
  say("");
}

function fail(error, signal) {
  if (signal.aborted) return;
  say(error.message, true);
  if (error.field) byId(error.field).focus();
}

function upload() {
  const body = new FormData();
  const parts = files.length ? files : [new File([byId("text").value], PASTED)];
  const [size, most] = [parts.reduce((sum, each) => sum + each.size, 0), catalogue.limits.max_body_bytes];
  const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
  if (size > most) throw new Error(`This is ${megabytes(size)}, and the service takes ${megabytes(most)}. The command whyflag triage takes any size.`);
  for (const each of parts) body.append("files", each, each.name);
  return body;
}

async function submit({ moveFocus = true } = {}) {
  clear();
  if (!files.length && !byId("text").value) return say("Paste a script or choose files first.", true);
  const { signal } = (pending = new AbortController());
  const [key, method, compared] = ["key", "method", "compare"].map((id) => byId(id).value.trim());
  const model = catalogue.models.find((each) => each.name === byId("model").value);
  if (!model) return say("The list of models has not loaded. Reload the page.", true);
  isSubmitted = true;
  say("Working...");

  async function open(finding, hasFocus) {
    opening.abort();
    const own = AbortSignal.any([signal, (opening = new AbortController()).signal]);
    const view = { finding, model, isPasted: !files.length, others: [] };
    try {
      if (compared) {
        hideFinding();
        const body = JSON.stringify({ text: finding.text, model: model.name, method: compared });
        const headers = { "Content-Type": "application/json" };
        view.others = [await call("explain", { method: "POST", headers, body, key, signal: own })];
      }
      if (!own.aborted) showFinding(view, hasFocus);
    } catch (error) {
      fail(error, own);
    }
  }

  try {
    const query = new URLSearchParams({ model: model.name, method, with_benign: true });
    const triage = await call(`triage?${query}`, { method: "POST", body: upload(), key, signal });
    if (signal.aborted) return;
    say("");
    const isOneScript = triage.summary.scripts === 1 && !triage.summary.records && !triage.problems.length;
    if (!isOneScript) showOverview(triage);
    // A green verdict must not stand for input that was not all read.
    const opensFirst = triage.summary.findings > 0 || (triage.findings.length === 1 && !triage.problems.length);
    if (triage.findings.length > (opensFirst ? 1 : 0)) showList(triage, open, opensFirst);
    if (opensFirst) await open(triage.findings[0], moveFocus);
  } catch (error) {
    fail(error, signal);
  }
}

function useFiles(chosen) {
  if (!chosen.length) return;
  files = [...chosen];
  byId("text").value = byId("file").value = "";
  byId("text").placeholder = visible(shortened(files.map((each) => each.name).join(", "), 300));
  submit();
}

function listMethods() {
  const { methods } = catalogue.models.find((model) => model.name === byId("model").value);
  byId("method").replaceChildren(...methods.map((method) => new Option(method)));
  byId("compare").replaceChildren(new Option("nothing", ""), ...methods.map((method) => new Option(method)));
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
byId("text").addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit());
byId("text").addEventListener("input", () => {
  files = [];
  byId("text").placeholder = "";
  clear();
});
byId("choose").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", () => useFiles(byId("file").files));
byId("model").addEventListener("change", listMethods);
for (const id of ["model", "method", "compare"]) byId(id).addEventListener("change", () => isSubmitted && submit({ moveFocus: false }));
for (const name of ["dragover", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (name !== "drop") return;
    if (![...event.dataTransfer.items].some((each) => each.webkitGetAsEntry()?.isDirectory)) return useFiles(event.dataTransfer.files);
    clear();
    say("That is a folder. Open it, and drop its files.", true);
  });
}

try {
  catalogue = await call("models");
  const names = catalogue.models.map((model) => model.name);
  byId("model").replaceChildren(...names.map((name) => new Option(name, name, false, name === "powershell")));
  listMethods();
} catch (error) {
  say(`${error.message} Then reload the page.`, true);
}
