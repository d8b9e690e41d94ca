// What was read, and what was not.

import { byId, counted, element, period, visible } from "./text.js";

const number = (count) => count.toLocaleString("en");

const tile = (name, count, unit) =>
  element("p", { "data-tone": name }, element("b", {}, number(count)), ` ${name} `, element("span", { class: "meta" }, unit));

export const hideOverview = () => (byId("overview").hidden = true);

export function showOverview({ summary, findings, problems }) {
  const tiles = Object.entries(summary.verdicts).map(([verdict, seen]) => {
    const count = findings.filter((each) => each.verdict === verdict).length;
    return tile(verdict, count, `${count === 1 ? "finding" : "findings"}, seen ${counted(seen, "time")}`);
  });
  if (summary.problems) tiles.push(tile("not read", summary.problems, summary.problems === 1 ? "problem" : "problems"));
  byId("counts").replaceChildren(...tiles);
  const sentences = [
    !summary.scripts && "No script or command line was found, so nothing was judged.",
    `Read ${counted(summary.files, "file")} with ${counted(summary.records, "log record")}.`,
    summary.records &&
      `Records: ${number(summary.records_judged)} judged, ${number(summary.records_without_scripts)} known to hold no code, ` +
        `${number(summary.records_not_understood)} not understood.`,
    summary.excepted && `An exception applied to ${number(summary.excepted)} ${summary.excepted === 1 ? "script or command line" : "scripts or command lines"}.`,
    period(summary),
  ];
  byId("read").textContent = sentences.filter(Boolean).join(" ");
  byId("problems").replaceChildren(
    ...problems.map((each) => element("li", {}, visible(`Not read: ${[each.source, each.place].filter(Boolean).join(", ")}: ${each.cause}.`))),
  );
  byId("kinds").replaceChildren(
    ...summary.without_code.map((each) => element("li", {}, visible(`${counted(each.records, "record")} (${each.kind}): ${each.reason}.`))),
  );
  byId("without-code").hidden = !summary.without_code.length;
  byId("overview").hidden = false;
}
