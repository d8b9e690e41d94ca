// What a script does, as the rules name it.

import { element, shortened, visible } from "./text.js";

export const placeOf = (match) => `${match.layer === null ? "" : `layer ${match.layer}, `}line ${match.line}`;

/** Sigma's licence asks for a rule's author wherever it matched. */
export function notesOn(behaviour) {
  return [
    behaviour.attack.join(", "),
    behaviour.source === "sigma" && `Sigma rule by ${behaviour.author ?? "an unnamed author"}`,
    behaviour.weight >= 0.005 && `${Math.round(100 * behaviour.weight)}% of the model's evidence`,
    behaviour.exception && `excepted by ${behaviour.exception}`,
  ].filter(Boolean);
}

export function behaviourView(behaviour) {
  const heading = element(
    "summary",
    {},
    element("span", { class: "severity", "data-severity": behaviour.severity }, behaviour.severity),
    element("strong", {}, behaviour.name),
    element("span", { class: "meta" }, notesOn(behaviour).join(" · ")),
  );
  const matches = behaviour.matches.map((match) =>
    element("p", {}, element("span", { class: "meta" }, `${placeOf(match)} `), element("code", {}, visible(shortened(match.text, 200)))),
  );
  const view = element("details", {}, heading, element("p", {}, behaviour.description), ...matches);
  view.open = behaviour.is_decisive;
  return element("li", {}, view);
}
