// Log records that were pasted or dropped in place of a script.

const URGENCY = ["inconclusive", "suspicious", "malicious"];

export function recordsIn(text) {
  if (/^\s*<(\?xml|Events?[\s>])/.test(text)) return text.match(/<Event[\s>].*?(<\/Event>|$)/gs);
  if (!/^[\s[]*\{\s*"/.test(text)) return null;
  for (const documents of [[text], text.trim().split(/[\r\n]+/)]) {
    try {
      return documents.flatMap((each) => JSON.parse(each));
    } catch {
      // not one document, so perhaps one on each line
    }
  }
  return null;
}

// The page shows one script: the one most in need of a look. Null if the records hold none.
export function weightiest(results) {
  const scripts = results.filter((each) => !each.error);
  const problems = new Set(results.filter((each) => each.error && each.error.code !== "no_script").map((each) => each.error.message));
  if (!scripts.length && problems.size) throw new Error([...problems].join("; "));
  const [first] = scripts.sort((a, b) => URGENCY.indexOf(b.verdict) - URGENCY.indexOf(a.verdict) || b.score - a.score);
  const notes = [...problems].map((problem) => `A record was not read: ${problem}.`);
  if (scripts.length > 1) notes.push(`These records hold ${scripts.length} scripts, and this is the most urgent. The command whyflag explain lists them all.`);
  return first ? { ...first, warnings: [...first.warnings, ...notes.map((message) => ({ message }))] } : null;
}
