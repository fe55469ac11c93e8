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

/** A class with its parents, if it has any. */
export const fullName = (state, { id, name }) => state.paths[id]?.join(" > ") ?? name;

/** These classes by their parents' path, which is empty for a class that has none. */
export function byParent(state, classes) {
  const groups = new Map();
  for (const each of classes) {
    const parent = state.paths[each.id]?.slice(0, -1).join(" > ") ?? "";
    groups.set(parent, [...(groups.get(parent) ?? []), each]);
  }
  return [...groups];
}

/** A class's own name, for use under its parent. */
export const ownName = (state, { id, name }) => state.paths[id]?.at(-1) ?? name;

/** The names of classes, each isolated so that a right-to-left one leaves its neighbours in place. */
export function namesOf(state, ids) {
  const chosen = state.classes.filter((each) => ids.includes(each.id));
  const names = chosen.map((each) => `\u2068${fullName(state, each)}\u2069`);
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

/** Whether `shown` has been there for so long. Nobody can have read it sooner, so an answer would be a slip. */
export function useSeen(shown, milliseconds = 200) {
  const [seen, setSeen] = useState();
  useLayoutEffect(() => {
    setSeen();
    const timer = setTimeout(() => setSeen({ shown }), milliseconds);
    return () => clearTimeout(timer);
  }, [shown]);
  return Boolean(seen) && seen.shown === shown;
}

/** A double click is one click, and a held Enter one press, whatever the first has put in its way. */
export function ignoreRepeats() {
  function ignore(event) {
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", (event) => event.detail > 1 && event.target.closest("a, button") && ignore(event), true);
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), true);
}

/** Listens to the keys that no field, button or dialog has a use for. `handle` says whether it took one.
 * A listener that is `first` is asked before the others. */
export function useKeys(handle, first = false) {
  useLayoutEffect(() => {
    const listener = (event) => {
      const { target, key } = event;
      const typing = target.matches("input:not([type=checkbox]), select, textarea");
      const pressing = (key === "Enter" || key === " ") && target.matches("a, button, summary, input");
      const elsewhere = typing || pressing || event.isComposing || document.querySelector("dialog[open]");
      if (!elsewhere && !event.defaultPrevented && handle(event)) event.preventDefault();
    };
    addEventListener("keydown", listener, first);
    return () => removeEventListener("keydown", listener, first);
  });
}

export const Key = ({ children }) => html`<kbd aria-hidden="true">${children}</kbd>`;

export const Empty = ({ title, children }) => html`
  <section class="card empty"><h2>${title}</h2>${children}</section>`;

export const Waiting = ({ error }) =>
  error ? html`<p class="warning" role="alert">${error.message}</p>` : html`<p class="muted waiting">Loading…</p>`;

export function SomeTexts() {
  const { found } = useAnswer("search", {}, []);
  const sample = (row) => html`<li><span class="opening" dir="auto">${row.text}</span></li>`;
  return html`<h2>Some of the texts</h2><ul class="card list">${found?.rows.slice(0, 8).map(sample)}</ul>`;
}

export function Pager({ start, size, total, go: show }) {
  function go(place) {
    show(place);
    scrollTo(0, 0);
  }
  if (total <= size && !start) return null;
  const [first, last] = [start + 1, start + size].map((place) => number(Math.min(place, total)));
  return html`
    <nav class="row pager" aria-label="Pages">
      <button disabled=${!start} onClick=${() => go(Math.max(0, start - size))}>Previous</button>
      <span class="muted">${first}–${last} of ${number(total)}</span>
      <button disabled=${start + size >= total} onClick=${() => go(start + size)}>Next</button>
    </nav>`;
}
