// A text, the model's guess, and the ways to answer.

import { get } from "./api.js";
import { draftOf, keepDraft } from "./drafts.js";
import { Picker } from "./picker.js";
import { MarkedText, toggled } from "./text.js";
import {
  html,
  Key,
  namesOf,
  number,
  ORIGINS,
  useEffect,
  useKeys,
  useLayoutEffect,
  usePage,
  useRef,
  useSeen,
  useState,
} from "./ui.js";

const REASONS = {
  check: ["Random check", "It has no guess, so that your answer can measure the accuracy."],
  suspect: ["Suspect label", "Similar texts have a different label."],
  suggested: ["Suggested", "The model can learn much from it."],
  random: ["At random", ""],
};

/** The card's guess and its deciding clause. Those that were not ready with the card are fetched. */
function useGuess(card, state) {
  const [late, setLate] = useState(card);
  const [evidence, setEvidence] = useState(card.evidence);
  const guess = late.guess?.every((id) => state.classes.some((each) => each.id === id)) ? late.guess : null;
  useEffect(() => {
    if (!guess && !card.hidden && state.learner.fitted_on !== null) get("row", { id: card.id }).then(setLate, () => {});
  }, [state.learner.fitted_on, state.learner.read, state.learner.learning]);
  useEffect(() => {
    if (!guess?.length || (evidence && late === card)) return;
    get("evidence", { id: card.id, of_class: guess[0] }).then(
      (found) => setEvidence(found.evidence),
      () => {},
    );
  }, [String(guess)]);
  return { guess, evidence: guess && evidence };
}

/** The card's marks, and whether they differ from the saved ones. Those that do are kept for when it is next shown. */
function useMarks(card, state) {
  const [marks, setMarks] = useState(() => draftOf(state, card) ?? card.marks);
  const differ = (some) => JSON.stringify(some) !== JSON.stringify(card.marks);
  function change(changed) {
    keepDraft(state, card, differ(changed) ? changed : null);
    setMarks(changed);
  }
  return [marks, change, differ(marks)];
}

export function Card({ card, send: sendAtOnce }) {
  const { state, undo } = usePage();
  const seen = useSeen(card);
  const send = (...answer) => seen && sendAtOnce(...answer);
  const { guess, evidence } = useGuess(card, state);
  const [marks, setMarks, unsaved] = useMarks(card, state);
  const [picked, setPicked] = useState(null);
  const [moved, setMoved] = useState(null);
  const element = useRef();
  useLayoutEffect(() => element.current.focus({ preventScroll: true }), []);

  const deciding = card.clauses.findIndex(([start, end]) => evidence && start < evidence[1] && evidence[0] < end);
  const cursor = moved ?? (deciding >= 0 ? deciding : null);
  const chosen = picked ?? card.classes ?? guess ?? (state.multi_label ? [] : null);
  // A key that comes just after a late guess was meant for the card without it.
  const choiceSeen = useSeen(String(guess)) || !guess || chosen !== guess || guess === card.guess;
  const save = (classes, name) =>
    send(
      "label",
      { classes, marks },
      `Saved as ${name ?? namesOf(state, classes)}${marks.length ? ", with its mark" : ""}`,
    );
  const skip = () =>
    send("skip", {}, unsaved ? "Skipped. Your mark waits with the text until you label it" : "Skipped");
  const saveChosen = () => chosen && choiceSeen && save(chosen);
  const back = () => seen && undo();
  function choose(id, name) {
    const from = choiceSeen ? chosen : [];
    if (state.multi_label) setPicked(from.includes(id) ? from.filter((each) => each !== id) : [...from, id]);
    else save([id], name);
  }
  const move = (step) => setMoved(Math.max(0, Math.min(card.clauses.length - 1, (cursor ?? -step) + step)));
  function markCursor() {
    element.current.focus({ preventScroll: true });
    setMoved(cursor ?? 0);
    if (card.clauses.length) setMarks(toggled(marks, card.clauses[cursor ?? 0]));
  }
  useKeys((event) => {
    const moves = { ArrowDown: () => move(1), ArrowUp: () => move(-1) };
    const answers = { Enter: saveChosen, " ": markCursor, ArrowRight: skip, ArrowLeft: back };
    const act = moves[event.key] ?? answers[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return false;
    if (!event.repeat || moves[event.key]) act();
    return true;
  });

  const word = chosen && saveWord(state, card, chosen);
  const own = card.classes && namesOf(state, card.classes);
  const copied = card.copied && namesOf(state, card.copied);
  const remove = () => send("label", { classes: null }, "Label removed");
  return html`
    <div class="labelling">
      <article class="card" id="card" data-row=${card.id} tabindex="-1" ref=${element}
        aria-busy=${!seen || !choiceSeen} aria-label="The text to label">
        <${About} card=${card} />
        <${MarkedText} ...${{ card, marks, setMarks, evidence, cursor: moved }} />
        <p class="row verdict">
          ${own && html`<span>Label: <strong>${own}</strong>, ${ORIGINS[card.origin]}</span>`}
          ${copied && html`<span>Label: <strong>${copied}</strong>, from a row with the same text</span>`}
          ${guess && html`<span id="guess">Guess: <strong>${namesOf(state, guess)}</strong></span>`}
          ${!guess && !card.hidden && html`<span class="muted">No guess yet</span>`}
          ${evidence && html`<span class="muted"><span class="evidence">deciding clause</span></span>`}
          ${marks.length > 0 && html`<span class="muted"><span class="marked">your mark</span></span>`}
          ${unsaved && html`<span class="muted">Marks are saved with the label.</span>`}
        </p>
        <${Picker} ...${{ chosen: chosen ?? [], likely: card.likely, choose }} />
        <p class="row actions">
          ${chosen && html`<button class="primary" onClick=${saveChosen}>${word} <${Key}>Enter<//></button>`}
          <button onClick=${markCursor}>Mark clause <${Key}>Space<//></button>
          ${(own || copied) && html`<button onClick=${remove}>Remove label</button>`}
          <button class="push" onClick=${back}><${Key}>←<//> Undo</button>
          <button onClick=${skip}>Skip <${Key}>→<//></button>
        </p>
      </article>
      <${Cells} card=${card} />
    </div>`;
}

export function About({ card }) {
  const [reason, why] =
    REASONS[card.why] ?? (card.hidden ? ["No guess", "This text is kept for a random check of the accuracy."] : []);
  return html`
    <p class="row about">
      ${reason && html`<span class="tag ${card.why}">${reason}</span><span class="muted why">${why}</span>`}
      <span class="muted push">${card.number ? `Row ${number(card.number)}` : "No longer in the file"}</span>
      <a href="#browse?like=${card.id}">Similar</a>
    </p>`;
}

export function Cells({ card }) {
  const cell = ([name, value]) => html`<div><dt><bdi>${name}</bdi></dt><dd><bdi>${value}</bdi></dd></div>`;
  if (!card.columns.length) return null;
  return html`<aside aria-label="The row's other columns"><dl class="cells">${card.columns.map(cell)}</dl></aside>`;
}

function saveWord(state, card, chosen) {
  if (state.multi_label) return chosen.length ? "Save" : "Save with no class";
  return card.classes ? "Keep label" : "Take guess";
}
