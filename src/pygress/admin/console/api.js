const PATIENCE_MS = 8000;

// The server answered, and said no. Any other error means that it is out of reach.
export class Refusal extends Error {}

export async function api(path, query = {}, options = {}) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { ...options, signal });
  const body = await response.json();
  if (!response.ok) throw new Refusal(body.error);
  return body;
}
