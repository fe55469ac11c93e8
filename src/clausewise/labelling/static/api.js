// Requests to the page's own server.

export const OFFLINE = 0;
export const NEEDS_TOKEN = 401;
export const CONFLICT = 409;
export const OTHER_PROJECT = 412;

// A tab keeps its name over a reload, and with it its text and what it can undo. A duplicated tab inherits the storage
// of one that is still open, and takes a new name.
if (!sessionStorage.tab || sessionStorage.open)
  sessionStorage.tab = crypto.getRandomValues(new Uint32Array(2)).join("-");
sessionStorage.open = "yes";
addEventListener("pageshow", () => sessionStorage.setItem("open", "yes"));
addEventListener("pagehide", () => sessionStorage.removeItem("open"));

/** Moves the link's token out of the address. It ends with its server, and until then serves every tab. */
function takeToken() {
  if (!location.hash.startsWith("#token=")) return;
  localStorage.token = location.hash.slice("#token=".length);
  sessionStorage.removeItem("token");
  history.replaceState(null, "", location.pathname);
}
takeToken();
addEventListener("hashchange", takeToken);

/** The project that this tab shows. Another may later be served at the same address. */
let project = null;

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, options = {}) {
  const headers = { "Content-Type": "application/json", "X-Tab": sessionStorage.tab };
  const token = sessionStorage.token ?? localStorage.token;
  if (token) headers.Authorization = `Bearer ${token}`;
  if (project) headers["X-Project"] = project;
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

export async function getState() {
  const state = await get("state");
  project = state.project;
  return state;
}

export const post = (path, body = {}) => request(path, { method: "POST", body: JSON.stringify(body) });
