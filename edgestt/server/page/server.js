// Reaching the server, and saying in plain words why that failed.

export const LOST = "The server does not answer. See that it is running and on this network, and try again.";
const PATIENCE_MILLISECONDS = 10_000; // A server at work gives a sign of life every two seconds.

export const key = () => document.getElementById("key").value.trim();

export function refusal(status, error) {
  if (status === 401) return key() ? "That key is wrong. Check it, and try again." : "Enter this server's key first.";
  if (status === 429) return "The server is busy with others. Try again in a moment.";
  if (!error) return `The server gave an answer that this page cannot read (status ${status}).`;
  return sentence(error.message);
}

export function sentence(message) {
  const text = message.replace(/^the file: it /, "the file ").replace(/^the file: /, "").replace(/ \(--.*\)$/, "");
  return `${text[0].toUpperCase()}${text.slice(1)}.`;
}

export function keyHeaders() {
  if (/[^!-~]/.test(key())) throw new Error("That key is wrong: a key has no spaces or accents.");
  return key() ? { Authorization: `Bearer ${key()}` } : {};
}

// A browser tells neither why a WebSocket was refused, nor why an upload was cut off. So we ask before we begin.
export async function checkAccess(stopped) {
  const options = { headers: keyHeaders(), signal: AbortSignal.any([stopped, AbortSignal.timeout(PATIENCE_MILLISECONDS)]) };
  const response = await fetch("v1/models", options).catch(() => Promise.reject(new Error(LOST)));
  if (!response.ok) throw await refusalOf(response);
}

export async function refusalOf(response) {
  return new Error(refusal(response.status, (await response.json().catch(() => ({}))).error));
}

// Calls `onSilence` unless `reset` is called in time.
export class Watchdog {
  #timer;
  #onSilence;

  constructor(onSilence) {
    this.#onSilence = onSilence;
    this.reset();
  }

  reset() {
    this.cancel();
    this.#timer = setTimeout(this.#onSilence, PATIENCE_MILLISECONDS);
  }

  cancel() {
    clearTimeout(this.#timer);
  }
}
