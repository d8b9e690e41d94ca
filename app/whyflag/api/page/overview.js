// What was read, and what was not.

import { byId, counted, element, period, visible } from "./text.js";

export const hideOverview = () => (byId("overview").hidden = true);

export function showOverview({ summary, problems }) {
  const counts = Object.entries(summary.verdicts);
  if (summary.problems) counts.push(["not read", summary.problems]);
  byId("counts").replaceChildren(
    ...counts.map(([name, count]) => element("p", { "data-tone": name }, element("b", {}, count.toLocaleString("en")), ` ${name}`)),
  );
  const sentences = [
    !summary.scripts && "No script or command line was found, so nothing was judged.",
    `Read ${counted(summary.files, "file")} with ${counted(summary.records, "log record")}.`,
    summary.records_without_scripts && `${counted(summary.records_without_scripts, "record")} held no script.`,
    period(summary),
  ];
  byId("read").textContent = sentences.filter(Boolean).join(" ");
  byId("problems").replaceChildren(
    ...problems.map((each) => element("li", {}, visible(`Not read: ${[each.source, each.place].filter(Boolean).join(", ")}: ${each.cause}.`))),
  );
  byId("overview").hidden = false;
}
