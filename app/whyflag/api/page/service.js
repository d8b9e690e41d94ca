// Calls to the service. Every failure names its cause.

const PROBE_MILLISECONDS = 5000;

export async function call(route, { key = "", signal, ...request } = {}) {
  if (!/^[\x21-\x7e]*$/.test(key)) throw new Error("The API key holds a character that no key has.");
  const headers = { ...request.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const [frozen, finished] = [new AbortController(), new AbortController()];
  const signals = AbortSignal.any([frozen.signal, signal].filter(Boolean));
  abortIfFrozen(frozen, finished.signal);
  let response, text;
  try {
    response = await fetch(route, { ...request, headers, signal: signals });
    text = await response.text();
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new Error(frozen.signal.aborted ? "The service has stopped answering. Try again later." : await whyNotSent());
  } finally {
    finished.abort();
  }
  return bodyOf(response, text, key);
}

function bodyOf(response, text, key) {
  if (response.status === 401) {
    const message = key ? "The service does not accept this API key." : "The service needs an API key. Enter one above.";
    throw Object.assign(new Error(message), { field: "key" });
  }
  let body;
  try {
    body = JSON.parse(text);
  } catch {
    throw new Error(`Something other than whyflag answered, with status ${response.status}. It may be a proxy.`);
  }
  if (!response.ok) throw new Error(`The service refused: ${body?.error?.message ?? `status ${response.status}`}.`);
  return body;
}

/** Long work is fine for as long as the service answers its probe. */
async function abortIfFrozen(request, finished) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PROBE_MILLISECONDS));
    if (finished.aborted) return;
    if (!(await isAlive()) && !finished.aborted) return request.abort();
  }
}

const isAlive = () => fetch("healthz", { cache: "no-store", signal: AbortSignal.timeout(PROBE_MILLISECONDS) }).then(() => true, () => false);

async function whyNotSent() {
  if (!navigator.onLine) return "This computer is offline.";
  if (!(await isAlive())) return `Nothing answers at ${location.host}. The service has stopped, or the network is down.`;
  return "The service is up, but the upload broke off. A file may have changed since you chose it, or a proxy may limit the size.";
}
