// A text as its clauses, each with a topic and a sentiment to correct.

import { get } from "./api.js";
import { About, Cells } from "./card.js";
import { draftOf, keepDraft } from "./drafts.js";
import { Picker } from "./picker.js";
import {
  counted,
  html,
  Key,
  namesOf,
  number,
  useEffect,
  useKeys,
  useLayoutEffect,
  usePage,
  useRef,
  useSeen,
  useState,
} from "./ui.js";

/** In the server's order, each with its key. */
const SENTIMENTS = [
  ["negative", "-"],
  ["neutral", "."],
  ["positive", "+"],
];

/** In pixels: so much of a clause's line may be hidden. */
const SLACK = 8;

/** A line is `[start, end, topic, sentiment]`, with null for what it lacks. Every clause has at least one. */
function linesOf(card, given, state) {
  const live = (id) => (state.classes.some((each) => each.id === id) ? id : null);
  const lines = given.map(([start, end, topic, sentiment]) => [start, end, live(topic), sentiment ?? null]);
  const bare = card.clauses.filter(([start, end]) => !lines.some((line) => start < line[1] && line[0] < end));
  return [...lines, ...bare.map((span) => [...span, null, null])].sort((one, other) => one[0] - other[0]);
}

/** What the model proposes. It is fetched if it was not ready with the card, and never changes once it is shown. */
function useProposal(card, state) {
  const [proposal, setProposal] = useState(card.proposal);
  useEffect(() => {
    if (proposal || !state.learner.loaded) return;
    get("proposal", { id: card.id }).then(
      (found) => setProposal((shown) => shown ?? found.proposal),
      () => {},
    );
  }, [state.learner.loaded, state.learner.learning]);
  return proposal;
}

export function OpinionCard({ card, send: sendAtOnce }) {
  const { state, undo, say } = usePage();
  const saved = card.marks.some((mark) => mark.length > 3) || card.classes?.length === 0;
  const proposal = useProposal(card, state);
  const [edits, setEdits] = useState(() => [draftOf(state, card)].filter(Boolean));
  const [place, setPlace] = useState(0);
  const source = edits.at(-1) ?? (saved ? card.marks : proposal);
  const lines = linesOf(card, source ?? [], state);
  const cursor = Math.min(place, lines.length - 1);
  const [start, end, topic, sentiment] = lines[cursor] ?? [];
  const seen = useSeen(Boolean(source) && !edits.length) || edits.length > 0;
  const textSeen = useSeen(card);
  const element = useRef();
  const lowest = useRef(0);
  const focus = () => element.current.focus({ preventScroll: true });
  useLayoutEffect(focus, []);
  useLayoutEffect(() => element.current.querySelector(".current")?.scrollIntoView({ block: "nearest" }), [cursor]);

  function keep(steps) {
    keepDraft(state, card, steps.at(-1));
    setEdits(steps);
    focus();
  }
  const replace = (...others) => seen && lines.length && keep([...edits, lines.toSpliced(cursor, 1, ...others)]);
  const setTopic = (id) => replace([start, end, id, sentiment]);
  const setSentiment = (code) => replace([start, end, topic, code]);
  const twins = lines.filter((line) => line[0] === start).length > 1;
  const remove = () => (twins ? replace() : setTopic(null));
  function addTopic() {
    if (topic !== null && replace(lines[cursor], [start, end, null, sentiment]) !== false) setPlace(cursor + 1);
  }
  const send = (...answer) => seen && sendAtOnce(...answer);
  const opinions = (some) => some.filter((line) => line[2] !== null);
  /** Nobody should confirm proposals that have not been on the screen. */
  function showMore() {
    const box = element.current.querySelector(".opinions");
    const next = [...box.children].findIndex((item) => item.offsetTop + item.offsetHeight > bottomSeen());
    if (saved || next < 0) return false;
    box.scrollTop = Math.max(box.children[next].offsetTop, bottomSeen() - box.clientHeight / 2);
    setPlace(next);
    say({ text: "These are the next clauses. Enter saves once you have seen the last." });
    return true;
  }
  function bottomSeen() {
    const box = element.current.querySelector(".opinions");
    lowest.current = Math.max(lowest.current, box.scrollTop + box.clientHeight + SLACK);
    return lowest.current;
  }
  function save() {
    const marks = opinions(lines);
    const unsure = marks.find((line) => line[3] === null);
    if (!source) return say({ text: "Nothing is proposed yet. Wait a moment, or give the topics yourself." });
    if (showMore()) return;
    if (unsure) {
      setPlace(lines.indexOf(unsure));
      return say({ text: "This clause has a topic, so it needs a sentiment too." });
    }
    const proposed = !saved && proposal ? opinions(proposal) : null;
    send(
      "label",
      { classes: marks.map((line) => line[2]), marks, proposed },
      `Saved ${counted(marks.length, "opinion")}`,
    );
  }
  const skip = () => textSeen && sendAtOnce("skip", {}, "Skipped");
  const back = () => (edits.length ? keep(edits.slice(0, -1)) : textSeen && undo());
  const move = (step) => setPlace(Math.max(0, Math.min(lines.length - 1, cursor + step)));
  useKeys((event) => {
    const moves = { ArrowDown: () => move(1), ArrowUp: () => move(-1) };
    const answers = {
      ...Object.fromEntries(SENTIMENTS.map(([, key], code) => [key, () => setSentiment(code)])),
      ...{ "=": () => setSentiment(2), " ": () => setSentiment(((sentiment ?? -1) + 1) % SENTIMENTS.length) },
      ...{ Backspace: remove, Delete: remove, ",": addTopic, Enter: save, ArrowRight: skip, ArrowLeft: back },
    };
    const command = event.ctrlKey || event.metaKey;
    const act = command ? event.key === "z" && back : (moves[event.key] ?? answers[event.key]);
    if (!act || event.altKey) return false;
    if (!event.repeat || moves[event.key]) act();
    return true;
  }, true);

  const letters = [...card.text];
  const unshown = letters
    .slice(Math.max(0, ...lines.map((line) => line[1])))
    .join("")
    .trim().length;
  const line = ([from, to, id, code], at) => html`
    <li class="${at === cursor ? "current" : ""} ${id === null ? "none" : ""}" aria-current=${at === cursor}
      onClick=${() => setPlace(at)}>
      <span class="words ${lines[at - 1]?.[0] === from ? "muted" : ""}" dir="auto">${letters.slice(from, to).join("")}</span>
      <span class="topic">${id === null ? "no topic" : namesOf(state, [id])}</span>
      <span class="sentiment ${SENTIMENTS[code]?.[0] ?? ""}">${SENTIMENTS[code]?.[0] ?? (id === null ? "" : "?")}</span>
    </li>`;
  const choice = ([name, key], code) => html`
    <button class="choice" aria-pressed=${code === sentiment} aria-keyshortcuts=${key} onClick=${() => setSentiment(code)}>
      <${Key}>${key}<//> ${name}</button>`;
  const status = edits.length
    ? "Your corrections are saved with Enter"
    : saved
      ? "Your opinions"
      : "Proposed by the model";
  return html`
    <div class="labelling">
      <article class="card" id="card" data-row=${card.id} tabindex="-1" ref=${element} aria-busy=${!seen}
        aria-label="The text to label">
        <${About} card=${card} />
        <ol class="opinions" id="opinions" aria-label="Clauses" onScroll=${bottomSeen}>${lines.map(line)}</ol>
        <p class="row verdict muted">
          <span>${cursor + 1} of ${lines.length}</span>
          <span id="source">${source ? status : "No proposal yet"}</span>
          ${!saved && card.classes && html`<span>Topics so far: <strong>${namesOf(state, card.classes)}</strong></span>`}
          ${unshown > 0 && html`<span>${number(unshown)} more characters are not cut into clauses.</span>`}
        </p>
        <p class="spoken" aria-live="polite">
          ${letters.slice(start, end).join("")}: ${namesOf(state, [topic])}, ${SENTIMENTS[sentiment]?.[0]}</p>
        <div class="picker" role="group" aria-label="Sentiments">
          ${SENTIMENTS.map(choice)}
          <button class="push" onClick=${remove}>No topic <${Key}>⌫<//></button>
          <button onClick=${addTopic}>Another topic <${Key}>,<//></button>
        </div>
        <${Picker} chosen=${[topic]} likely=${card.likely} choose=${setTopic} />
        <p class="row actions">
          <button class="primary" onClick=${save}>Save <${Key}>Enter<//></button>
          ${card.classes && html`<button onClick=${() => send("label", { classes: null }, "Label removed")}>Remove label</button>`}
          <button class="push" onClick=${back}><${Key}>←<//> Undo</button>
          <button onClick=${skip}>Skip <${Key}>→<//></button>
        </p>
      </article>
      <${Cells} card=${card} />
    </div>`;
}
