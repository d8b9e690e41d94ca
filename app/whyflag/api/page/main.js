// The form, and the rule that all that is shown belongs to what is in it.

import "./downloads.js";
import { hideFinding, showFinding } from "./finding.js";
import { hideList, showList, showOpened } from "./list.js";
import { caseId, closeMarks, openMarks } from "./marks.js";
import { hideOverview, showOverview } from "./overview.js";
import { call } from "./service.js";
import { byId, say, shortened, visible } from "./text.js";
import { hideTimeline, showTimeline } from "./timeline.js";

const PASTED = "pasted text";

let catalogue = { models: [], limits: {} };
let files = []; // in place of the pasted text
let pending = new AbortController();
let opening = new AbortController();
let isSubmitted = false;
let goTo = () => {}; // a state of the browser's history

function clear() {
  pending.abort();
  isSubmitted = false;
  hideOverview();
  hideTimeline();
  hideList();
  closeMarks();
  goTo = () => {};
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

  try {
    const [query, body] = [new URLSearchParams({ model: model.name, method, with_benign: true }), upload()];
    const triage = await call(`triage?${query}`, { method: "POST", body, key, signal });
    const id = await caseId(body.getAll("files"));
    if (signal.aborted) return;
    say("");
    await showCase(triage, { id, model, key, compared, signal }, moveFocus);
  } catch (error) {
    fail(error, signal);
  }
}

async function showCase(triage, { id, model, key, compared, signal }, moveFocus) {
  const { summary, findings, problems } = triage;
  // A green verdict must not stand for input that was not all read.
  const opensFirst = summary.findings > 0 || (findings.length === 1 && !problems.length);
  const hasList = findings.length > (opensFirst ? 1 : 0);
  const isOneScript = summary.scripts === 1 && !summary.records && !problems.length;

  /** A finding with its first text, or with the text of one event or row of the timeline. */
  async function show({ finding, event, isClicked = true }, hasFocus) {
    opening.abort();
    const own = AbortSignal.any([signal, (opening = new AbortController()).signal]);
    const result = finding.near_copies.find((each) => each.text_sha256 === event?.text_sha256) ?? finding;
    const seen = event ?? finding.events.find((each) => each.text_sha256 === result.text_sha256);
    const view = { finding, result, event: seen, model, isPasted: !files.length, isClicked, others: [], open };
    try {
      if (compared) {
        hideFinding();
        const body = JSON.stringify({ text: result.text, model: model.name, method: compared });
        const headers = { "Content-Type": "application/json" };
        view.others = [await call("explain", { method: "POST", headers, body, key, signal: own })];
      }
      if (own.aborted) return;
      showOpened(finding);
      showFinding(view, hasFocus);
    } catch (error) {
      fail(error, own);
    }
  }

  // History has one entry above the list, so Back always leads to the list. It holds nothing of the case.
  let [opened, leftAt] = [null, 0];
  function open(chosen, hasFocus) {
    leftAt = scrollY;
    history.scrollRestoration = "manual"; // the browser would go back to where the first finding was opened
    if (!isOneScript && !history.state) history.pushState("finding", "");
    return show((opened = chosen), hasFocus);
  }
  goTo = (state) => {
    if (state && opened) return show(opened, false);
    if (!hasList) return;
    opening.abort();
    hideFinding();
    scrollTo(0, leftAt);
  };

  openMarks(id, findings, model);
  if (!isOneScript) showOverview(triage);
  showTimeline(triage, open);
  if (hasList) showList(triage, open);
  if (opensFirst) await open({ finding: findings[0], isClicked: false }, moveFocus && byId("timeline").hidden);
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

addEventListener("popstate", (event) => goTo(event.state));
document.querySelector('[href="#terms"]').addEventListener("click", (event) => {
  event.preventDefault(); // an entry in the history would close the finding
  byId("terms").scrollIntoView();
});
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
