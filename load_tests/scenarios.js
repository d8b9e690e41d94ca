// k6 at a fixed arrival rate. scenarios.py starts the servers and sets the values in __ENV.
import exec from "k6/execution";
import http from "k6/http";
import { Counter, Trend } from "k6/metrics";

const script = open("script.ps1");
const names = ["answered", "refused", "failed", "second_answered", "second_lost"];
const outcomes = Object.fromEntries(names.map((name) => [name, new Counter(name)]));
const latency = new Trend("latency");

const arrivals = (rate, clients) => ({
  executor: "constant-arrival-rate",
  rate: Number(rate),
  duration: `${__ENV.SECONDS}s`,
  preAllocatedVUs: Number(clients),
  gracefulStop: "70s",
});

// Each of k6's scenarios is a caller, and its name is its API key.
export const options = {
  summaryTrendStats: ["p(50)", "p(95)", "p(99)"],
  scenarios: { first: arrivals(__ENV.RATE, __ENV.CLIENTS), second: arrivals(__ENV.SECOND_RATE, 30) },
};

const fresh = (text, number) => `${text}\n# ${__ENV.SCENARIO} ${exec.scenario.name} ${number}`;
const sized = (number) => {
  if (number % 100 === 99) return script.repeat(100);
  if (number % 10 === 9) return script.repeat(10);
  return number % 2 ? script : script.match(/^Invoke-Expression.*/m)[0];
};
const texts = {
  cold: (number) => fresh(script, number),
  cached: () => script,
  mixed: (number) => fresh(sized(number), number),
  overload: (number) => fresh(script, number),
};

export default function () {
  const text = texts[__ENV.SCENARIO](exec.scenario.iterationInTest);
  const response = http.post(`http://127.0.0.1:${__ENV.PORT}/explain`, text, {
    headers: { "Content-Type": "text/plain; charset=utf-8", Authorization: `Bearer ${exec.scenario.name}` },
    timeout: "65s",
  });
  if (exec.scenario.name === "second") outcomes[response.status === 200 ? "second_answered" : "second_lost"].add(1);
  if (response.status === 429 && response.headers["Retry-After"]) return outcomes.refused.add(1);
  const answer = response.status === 200 ? response.json() : { spans: [] };
  const spansFit = answer.spans.every((span) => text.slice(span.start, span.end) === span.text);
  if (answer.verdict !== "malicious" || !answer.spans.length || !spansFit) return outcomes.failed.add(1);
  outcomes.answered.add(1);
  latency.add(response.timings.duration);
}

export function handleSummary({ metrics, state }) {
  const count = (name) => metrics[name]?.values.count ?? 0;
  const summary = {
    ...Object.fromEntries(Object.keys(outcomes).map((name) => [name, count(name)])),
    unsent: count("dropped_iterations"),
    "answered a second": (1000 * count("answered")) / state.testRunDurationMs,
    ...metrics.latency?.values,
  };
  return { stdout: JSON.stringify(summary) };
}
