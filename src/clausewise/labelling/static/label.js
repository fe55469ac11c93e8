// One text at a time.

import { CONFLICT, get } from "./api.js";
import { Card } from "./card.js";
import { Setup } from "./classes.js";
import { keepDraft } from "./drafts.js";
import { OpinionCard } from "./opinions.js";
import { counted, Empty, html, useEffect, useLayoutEffect, usePage, useRef, useState, Waiting } from "./ui.js";

let reviewsFirst = true;
let cameFromAView = false;
addEventListener("hashchange", () => {
  cameFromAView = true;
});

/** With `query.row`, that row is shown first, and the page then goes back to where it was opened from. */
export function Label({ query }) {
  const { state, act, changing } = usePage();
  const [shown, setShown] = useState(null);
  const [review, setReview] = useState(reviewsFirst);
  reviewsFirst = review;
  const busy = useRef(false);
  const show = (card) => setShown((last) => ({ card, turn: (last?.turn ?? 0) + 1 }));
  const ready = state.classes.length >= 2;

  async function load() {
    if (query.row) return get("row", { id: query.row }).then(show, (error) => setShown({ error }));
    const answer = await act("next", { review });
    if (answer.error) setShown({ error: answer.error });
    else show(answer.card);
  }
  useEffect(() => {
    if (ready) load();
  }, [query.row, review, ready]);
  useEffect(() => {
    if (shown && !shown.card && !query.row) load();
  }, [state.version, state.suspects, shown?.error && state]);
  useEffect(() => {
    const undone = ({ detail }) => (detail ? show(detail) : load());
    addEventListener("undone", undone);
    return () => removeEventListener("undone", undone);
  });

  useLayoutEffect(() => {
    changing.opened = query.row ? { row: Number(query.row), seen: shown?.card?.seen } : {};
    return () => {
      changing.opened = {};
    };
  }, [query.row, shown]);

  async function send(path, body, done) {
    // A key that is pressed before the next text is there must not label it unseen.
    if (busy.current || changing.undos) return;
    busy.current = true;
    const { id, seen } = shown.card;
    const answer = await act(path, { row: id, seen, review, ...body }, done);
    if (path === "label" && !answer.error) keepDraft(state, shown.card, null);
    if (answer.error?.status === CONFLICT) await get("row", { id }).then(show, () => {});
    else if (!answer.error && query.row) cameFromAView ? history.back() : location.replace("#label");
    else if (!answer.error) show(answer.card);
    busy.current = false;
  }

  if (!ready) return html`<${Setup} />`;
  if (!shown || shown.error) return html`<${Waiting} error=${shown?.error} />`;
  const Shown = state.sentiment ? OpinionCard : Card;
  const reviewing = shown.card?.why === "suspect";
  const toggle = () => (review && !reviewing ? load() : setReview(!review));
  return html`
    ${
      state.suspects > 0 &&
      !query.row &&
      html`<p class="row lead muted">
        <span>${counted(state.suspects, "label")} in the file ${state.suspects === 1 ? "looks" : "look"} wrong.</span>
        <button class="quiet" onClick=${toggle}>${reviewing ? "Label new texts instead" : "Review"}</button>
      </p>`
    }
    ${shown.card ? html`<${Shown} key=${shown.turn} card=${shown.card} send=${send} />` : html`<${Done} />`}`;
}

function Done() {
  const { state, undo } = usePage();
  if (state.learner.auditing && state.origins.file) {
    return html`
      <${Empty} title="Looking for labels that may be wrong">
        <p>The first appear here once enough texts have been read. Meanwhile you can <a href="#browse">browse</a>.</p>
      <//>`;
  }
  const skipped = counted(state.skipped, "skipped text");
  return html`
    <${Empty} title="No text is waiting">
      <p>Every text is labelled, skipped, a copy of a labelled text, or open in another tab.</p>
      <p class="row">
        <a class="button primary" href="#results">Train and export</a>
        ${state.skipped > 0 && html`<a class="button" href="#browse?show=skipped">See ${skipped}</a>`}
        <button onClick=${() => undo()}>Undo</button>
      </p>
    <//>`;
}
