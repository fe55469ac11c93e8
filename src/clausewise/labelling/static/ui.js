// What every view uses. Preact sets all values as text, so a text's markup is never run.

import { get } from "./api.js";

export const html = htm.bind(preact.h);
export const { useContext, useEffect, useLayoutEffect, useRef, useState } = preactHooks;

/** Holds the server's `state`, `act` to change something, and `say` to tell of it. */
export const Page = preact.createContext();
export const usePage = () => useContext(Page);

export const number = (value) => value.toLocaleString("en");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const range = ([low, high]) => `${Math.round(100 * low)}–${percent(high)}`;
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const ORIGINS = { file: "from the file", label: "given one by one", accept: "accepted in bulk" };

/** The names of classes, each isolated so that a right-to-left one leaves its neighbours in place. */
export function namesOf(state, ids) {
  const names = state.classes.filter((each) => ids.includes(each.id)).map((each) => `\u2068${each.name}\u2069`);
  return names.join(", ") || "no class";
}

/** The answer to a GET, asked again whenever the query or one of `signs` changes. The last stays until then. */
export function useAnswer(path, query, signs) {
  const [answer, setAnswer] = useState({ waiting: true });
  useEffect(() => {
    let current = true;
    setAnswer((last) => ({ ...last, waiting: true }));
    get(path, query).then(
      (found) => current && setAnswer({ found }),
      (error) => current && setAnswer({ error }),
    );
    return () => {
      current = false;
    };
  }, [JSON.stringify([path, query, signs])]);
  return answer;
}

/** Listens to the keys that no field, button or dialog has a use for. `handle` says whether it took one. */
export function useKeys(handle) {
  useLayoutEffect(() => {
    const listener = (event) => {
      const { target, key } = event;
      const typing = target.matches("input:not([type=checkbox]), select, textarea");
      const pressing = (key === "Enter" || key === " ") && target.matches("a, button, summary, input");
      const elsewhere = typing || pressing || event.isComposing || document.querySelector("dialog[open]");
      if (!elsewhere && !event.defaultPrevented && handle(event)) event.preventDefault();
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  });
}

export const Key = ({ children }) => html`<kbd aria-hidden="true">${children}</kbd>`;

export const Empty = ({ title, children }) => html`
  <section class="card empty"><h2>${title}</h2>${children}</section>`;

export const Waiting = ({ error }) =>
  error ? html`<p class="warning" role="alert">${error.message}</p>` : html`<p class="muted waiting">Loading…</p>`;

export function Pager({ start, size, total, go }) {
  if (total <= size && !start) return null;
  const [first, last] = [start + 1, start + size].map((place) => number(Math.min(place, total)));
  return html`
    <nav class="row pager" aria-label="Pages">
      <button disabled=${!start} onClick=${() => go(Math.max(0, start - size))}>Previous</button>
      <span class="muted">${first}–${last} of ${number(total)}</span>
      <button disabled=${start + size >= total} onClick=${() => go(start + size)}>Next</button>
    </nav>`;
}
