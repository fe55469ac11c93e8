// The list of keys.

import { html, usePage } from "./ui.js";

const KEYS = [
  ["1 … 9, 0", "Give the class with that key, which never changes; with several classes a text, switch it on or off"],
  ["a … z", "Find a class by typing, or add one"],
  ["Enter", "Take the guess, or save what is chosen"],
  ["↑ ↓", "Move between the clauses"],
  ["Space", "Mark the clause as the one that decides. It is saved with the label"],
  ["→", "Skip"],
  ["← or Ctrl Z", "Undo"],
  ["/", "Search the texts"],
  ["Tab", "Reach everything else"],
];

const OPINION_KEYS = [
  ["↑ ↓", "Move between the clauses"],
  ["1 … 9, 0", "Give the clause the topic with that key"],
  ["a … z", "Find a topic by typing, or add one"],
  ["- . +", "Make it negative, neutral or positive. Space goes through the three"],
  ["Backspace", "The clause has no topic"],
  [",", "Give the clause another topic as well"],
  ["Enter", "Save the opinions as they are shown"],
  ...KEYS.slice(-4),
];

/** The browser gives the focus back to the button that opened the list, and Enter would press that again. */
function leave() {
  if (document.activeElement.matches("header button, dialog button")) document.activeElement.blur();
  document.getElementById("card")?.focus({ preventScroll: true });
}

export function Help({ dialog }) {
  const { sentiment } = usePage().state;
  const mouse = sentiment
    ? "With a mouse, click a clause and then its topic or sentiment."
    : "With a mouse, click a clause or drag over words to mark them. Click a mark to remove it.";
  const keys = sentiment ? OPINION_KEYS : KEYS;
  return html`
  <dialog ref=${dialog} class="card" aria-label="Keys" onClose=${leave}>
    <h2>Keys</h2>
    <dl class="keys">${keys.map(([key, does]) => html`<dt><kbd>${key}</kbd></dt><dd>${does}</dd>`)}</dl>
    <p class="note">${mouse}</p>
    <form method="dialog"><button>Close</button></form>
  </dialog>`;
}
