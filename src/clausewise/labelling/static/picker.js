// The classes to choose from: by key, by click, or by typing.

import { html, Key, number, useKeys, usePage, useRef, useState } from "./ui.js";

const KEYS = "1234567890";
const MOST_SHOWN = 40;
const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[_\-\s]+/g, " ")
    .toLowerCase();

/** Up to ten classes keep their keys. Of more, the keys go to the likeliest. */
function listed(classes, likely, chosen, typed) {
  if (typed.trim()) {
    const [whole, words] = [folded(typed).trim(), folded(typed).split(" ")];
    const rank = ({ name }) =>
      folded(name) === whole
        ? 0
        : folded(name).startsWith(whole)
          ? 1
          : words.every((word) => folded(name).includes(word))
            ? 2
            : 3;
    const found = classes.filter((each) =>
      words.every((word) => folded(`${each.name} ${each.description}`).includes(word)),
    );
    return found.sort((one, other) => rank(one) - rank(other)).slice(0, MOST_SHOWN);
  }
  if (classes.length <= KEYS.length) return classes;
  const first = likely
    ? likely.map((id) => classes.find((each) => each.id === id)).filter(Boolean)
    : classes.slice(0, MOST_SHOWN);
  return [...new Set([...first, ...classes.filter((each) => chosen.includes(each.id))])];
}

export function Picker({ chosen, likely, choose }) {
  const { state, act } = usePage();
  const [typed, setTyped] = useState("");
  const [at, setAt] = useState(0);
  const field = useRef();
  const options = listed(state.classes, likely, chosen, typed);
  const name = typed.trim();
  const canAdd = name && !state.classes.some((each) => folded(each.name) === folded(name));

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
      const option = options[KEYS.indexOf(digit)];
      if (option && !event.repeat) choose(option.id);
      return true;
    }
    if (/^\p{L}$/u.test(event.key) || event.key === "Process") field.current.focus();
    return false;
  });
  function onKeyDown(event) {
    const count = options.length + Boolean(canAdd);
    if (event.isComposing) return;
    if (event.key === "Escape" || (!name && event.key === "Enter")) leave();
    else if (event.key === "Enter") at < options.length ? pick(options[at].id) : add();
    else if (event.key === "ArrowDown") setAt((at + 1) % count);
    else if (event.key === "ArrowUp") setAt((at + count - 1) % count);
    else return;
    event.preventDefault();
  }
  function onInput(event) {
    setTyped(event.target.value);
    setAt(0);
  }

  const hidden = state.classes.length - options.length;
  return html`
    <div class="picker" role="group" aria-label="Classes">
      ${options.map(
        (each, place) => html`
          <button key=${each.id} class="choice ${name && place === at ? "current" : ""}" title=${each.description || null}
            aria-pressed=${chosen.includes(each.id)} aria-keyshortcuts=${name ? null : KEYS[place]} onClick=${() => pick(each.id)}>
            ${!name && KEYS[place] && html`<${Key}>${KEYS[place]}<//>`} <bdi>${each.name}</bdi>
          </button>`,
      )}
      ${canAdd && html`<button class="choice ${at === options.length ? "current" : ""}" onClick=${add}>Add “<bdi>${name}</bdi>”</button>`}
    </div>
    <input ref=${field} class="find" dir="auto" maxlength="200" aria-label="Find or add a class" autocomplete="off" value=${typed}
      placeholder=${hidden ? `Type to find one of ${number(state.classes.length)} classes, or to add one` : "Type to find or add a class"}
      ...${{ onKeyDown, onInput }} />`;
}
