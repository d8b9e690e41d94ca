// The analyst's marks. They live in this tab only, and leave it as downloads.

import { byId, counted, element } from "./text.js";

const marks = new Map(); // by model and text
const listeners = [];
let isSaved = true;

const keyOf = (finding) => `${finding.model.name} ${finding.text_sha256}`;
export const markOf = (finding) => marks.get(keyOf(finding))?.mark;
export const onMarks = (listener) => listeners.push(listener);

/** "Inconclusive is right" gives no label: it says only that the script cannot be judged. */
export function toggleMark(finding, model, mark) {
  const clean = model.labels.find((each) => each !== model.positive_label);
  const isFlagged = finding.verdict !== clean;
  const label = isFlagged === (mark === "right") ? model.positive_label : clean;
  const isUndecided = finding.verdict === "inconclusive" && mark === "right";
  if (markOf(finding) === mark) marks.delete(keyOf(finding));
  else marks.set(keyOf(finding), { finding, mark, label: isUndecided ? null : label, isFalseAlarm: isFlagged && mark === "wrong" });
  isSaved = !marks.size;
  byId("marks").hidden = !marks.size;
  byId("marked").textContent = `${counted(marks.size, "mark")}, kept in this tab only`;
  byId("labels").disabled = !labels().length;
  byId("exceptions").disabled = !exceptions().length;
  for (const listener of listeners) listener();
}

const labels = () =>
  [...marks.values()].filter((each) => each.label).map(({ finding, label }) => `${JSON.stringify({ text: finding.text, label })}\n`);

const exceptions = () =>
  [...marks.values()]
    .filter((each) => each.isFalseAlarm)
    .map(({ finding: { text_sha256: digest, verdict, behaviours } }) => {
      const reason = `Marked as wrongly ${verdict} on ${new Date().toISOString().slice(0, 10)}. ${behaviours[0]?.id ?? ""}`;
      return `  - id: marked-${digest.slice(0, 12)}\n    reason: ${JSON.stringify(reason.trim())}\n    sha256: "${digest}"\n`;
    });

function download(name, lines) {
  const href = URL.createObjectURL(new Blob(lines, { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  isSaved = true;
}

byId("labels").addEventListener("click", () => download("labels.jsonl", labels()));
byId("exceptions").addEventListener("click", () => download("exceptions.yaml", ["version: 1\nexceptions:\n", ...exceptions()]));
addEventListener("beforeunload", (event) => isSaved || event.preventDefault());
