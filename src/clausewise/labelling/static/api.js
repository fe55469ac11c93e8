// Requests to the page's own server.

// A tab keeps its name over a reload, and with it its text and what it can undo.
if (!sessionStorage.tab) sessionStorage.tab = crypto.getRandomValues(new Uint32Array(2)).join("-");

export const OFFLINE = 0;
export const NEEDS_TOKEN = 401;
export const CONFLICT = 409;

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, options = {}) {
  const headers = { "Content-Type": "application/json", "X-Tab": sessionStorage.tab };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Refusal("clausewise does not answer, so this was not confirmed. Start the command again.", OFFLINE);
  });
  if (response.ok) return response.json();
  const said = await response.json().catch(() => ({}));
  throw new Refusal(said.detail ?? "clausewise failed. The terminal that runs it says why.", response.status);
}

export function get(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== "" && value !== null);
  return request(`${path}?${new URLSearchParams(given)}`);
}

export const post = (path, body = {}) => request(path, { method: "POST", body: JSON.stringify(body) });
