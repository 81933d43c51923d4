const TIMEOUT_MS = 90_000; // longer than the server waits for its model

/** `status` is HTTP's, or 0 when no answer came. */
export class CallError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function send(path, body, key, timeout = TIMEOUT_MS) {
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const request = { method: "POST", headers, body: JSON.stringify(body), signal: AbortSignal.timeout(timeout) };
  const response = await fetch(path, request).catch(({ name }) => {
    throw new CallError(name === "TimeoutError" ? "The server is not answering." : "The server cannot be reached.", 0);
  });
  if (response.ok) return response.json();
  const fault = await response.json().catch(() => ({}));
  throw new CallError(fault.error?.message ?? `The server answered ${response.status}.`, response.status);
}
