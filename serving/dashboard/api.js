// Asks the API. Paths are relative, so a proxy may serve it all under a prefix.

import { askForToken, token } from "./token.js";

const PATIENCE_MS = 20_000;

/** `status` is 0 if there was no answer. */
export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const get = (path, parameters = {}) => {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return request(`v1/${path}?${new URLSearchParams(given)}`);
};

export const post = (path, body) => request(`v1/${path}`, { method: "POST", body: JSON.stringify(body) });

/** For `catch`, where an answer is only an extra. */
export function optional(error) {
  if (!(error instanceof Problem)) throw error;
}

async function request(url, options = {}) {
  const sent = token();
  const headers = { "content-type": "application/json", ...(sent && { authorization: `Bearer ${sent}` }) };
  const response = await fetch(url, { ...options, headers, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new Problem(0, "the API does not answer");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (response.status === 401) askForToken(sent);
  throw new Problem(response.status, answer?.detail ?? `the API's answer (${response.status}) cannot be read`);
}
