// The classes to choose from: by key, by click, or by typing.

import { byParent, fullName, html, Key, number, ownName, useKeys, usePage, useRef, useSeen, useState } from "./ui.js";

const MOST_IN_ORDER = 20;
const MOST_SHOWN = 40;
const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[_\-\s]+/g, " ")
    .toLowerCase();

/** What matches the typed words. Of many classes, the likeliest come first, and then those with a key. */
function listed(state, likely, chosen, typed, all) {
  const { classes, keys } = state;
  if (typed.trim()) {
    const [whole, words] = [folded(typed).trim(), folded(typed).split(" ")];
    const signs = [
      (name) => name === whole,
      (name) => name.startsWith(whole),
      (name) => words.every((word) => name.includes(word)),
    ];
    const fits = (name) => signs.filter((sign) => sign(folded(name))).length;
    const rank = (each) => -Math.max(fits(each.name), fits(ownName(state, each)));
    const found = classes.filter((each) =>
      words.every((word) => folded(`${fullName(state, each)} ${each.description}`).includes(word)),
    );
    return found.sort((one, other) => rank(one) - rank(other)).slice(0, MOST_SHOWN);
  }
  if (classes.length <= MOST_IN_ORDER) return classes;
  const first = [...(likely ?? []), ...Object.values(keys).sort((one, other) => one - other), ...chosen];
  const found = first.map((id) => classes.find((each) => each.id === id)).filter(Boolean);
  return [...new Set([...found, ...(all ? classes : [])])];
}

export function Picker({ chosen, likely, choose }) {
  const { state, act } = usePage();
  const [typed, setTyped] = useState("");
  const [at, setAt] = useState(null);
  const field = useRef();
  const [all, setAll] = useState(false);
  const options = listed(state, likely, chosen, typed, all);
  const keyOf = ({ id }) => Object.keys(state.keys).find((key) => state.keys[key] === id);
  const name = typed.trim();
  // Adding is never the default, or a slip in typing would make a class.
  const current = at ?? (options.length ? 0 : null);
  const canAdd = name && !state.classes.some((each) => folded(each.name) === folded(name));
  const adding = Boolean(canAdd) && current === options.length;
  const meansToAdd = useSeen(adding) && adding;

  function leave() {
    setTyped("");
    document.getElementById("card").focus({ preventScroll: true });
  }
  function pick(id, called) {
    leave();
    choose(id, called);
  }
  async function add() {
    const answer = await act("classes", { kind: "add", names: [name] });
    if (!answer.error) pick(answer.state.classes.at(-1).id, name);
  }
  useKeys((event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return false;
    // By the key's place too, since some keyboards have their digits behind Shift.
    const digit = /^\d$/.test(event.key) ? event.key : !event.shiftKey && /^Digit(\d)$/.exec(event.code)?.[1];
    if (digit) {
      if (state.keys[digit] && !event.repeat) choose(state.keys[digit]);
      return true;
    }
    if (/^\p{L}$/u.test(event.key) || event.key === "Process") field.current.focus();
    return false;
  });
  function onKeyDown(event) {
    const count = options.length + Boolean(canAdd);
    if (event.isComposing) return;
    if (event.key === "Escape" || (!name && event.key === "Enter")) leave();
    else if (event.key === "Enter" && current === null) setAt(0);
    else if (event.key === "Enter") current < options.length ? pick(options[current].id) : meansToAdd && add();
    else if (event.key === "ArrowDown") setAt(((current ?? -1) + 1) % count);
    else if (event.key === "ArrowUp") setAt(((current ?? 0) + count - 1) % count);
    else return;
    event.preventDefault();
  }
  function onInput(event) {
    setTyped(event.target.value);
    setAt(null);
  }

  const look = (place) => (name && place === current ? "choice current" : "choice");
  const button = (each, shown) => html`
    <button key=${each.id} class=${look(options.indexOf(each))} title=${each.description || null}
      onClick=${() => pick(each.id)} aria-pressed=${chosen.includes(each.id)}
      aria-keyshortcuts=${name ? null : keyOf(each)}>
      ${!name && keyOf(each) && keyOf(each) !== each.name && html`<${Key}>${keyOf(each)}<//>`}
      <bdi>${shown(state, each)}</bdi>
    </button>`;
  const family = ([parent, children]) => html`
    <div class="family" role="group" aria-label=${parent || null}>
      <bdi class="muted">${parent}</bdi><div>${children.map((each) => button(each, ownName))}</div>
    </div>`;
  const grouped = !name && Object.keys(state.paths).length > 0;
  const buttons = grouped ? byParent(state, options).map(family) : options.map((each) => button(each, fullName));
  const hidden = name ? 0 : state.classes.length - options.length;
  return html`
    <div class="picker ${state.classes.length > 10 ? "many" : ""}" role="group" aria-label="Classes">
      ${buttons}
      ${hidden > 0 && html`<button class="quiet" onClick=${() => setAll(true)}>${number(hidden)} more</button>`}
      ${
        canAdd &&
        html`<button class=${look(options.length)} aria-keyshortcuts=${meansToAdd ? "Enter" : null} onClick=${add}>
          Add <bdi>“${name}”</bdi>${meansToAdd && html` <${Key}>Enter<//>`}</button>`
      }
    </div>
    <input ref=${field} class="find" dir="auto" maxlength="200" autocomplete="off" value=${typed}
      aria-label="Find or add a class" placeholder="Type to find or add a class" ...${{ onKeyDown, onInput }} />`;
}
