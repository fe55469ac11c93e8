// Searching, similar texts, and accepting a screenful of guesses.

import {
  counted,
  Empty,
  html,
  namesOf,
  ORIGINS,
  Pager,
  useAnswer,
  useEffect,
  usePage,
  useRef,
  useSeen,
  useState,
  Waiting,
} from "./ui.js";

const SHOW = {
  all: "All texts",
  unlabelled: "Unlabelled",
  labelled: "Labelled",
  bulk: "Accepted in bulk",
  skipped: "Skipped",
  suspect: "Suspect labels",
};
const ORDER = { file: "As in the file", sure: "Surest first", doubtful: "Most doubtful first" };

/** Guesses cannot be accepted sooner, or a double click would take the next screenful too. */
const GLANCE_MS = 700;
let rejected = [];

export function Browse({ query }) {
  const { state, act } = usePage();
  // The list does not follow the head, since a person accepts what they have read.
  const { found, error, waiting } = useAnswer("search", query, [
    state.version,
    state.learner.loaded && state.learner.fitted_on === null && state.classes.length,
  ]);
  const [unticked, setUnticked] = useState(rejected);
  rejected = unticked;
  const read = useSeen(found, GLANCE_MS);
  const [accepted, setAccepted] = useState(null);
  const field = useRef();
  useEffect(() => field.current.focus(), []);
  useEffect(() => {
    // The address is ahead of `query` while someone types.
    const words = new URLSearchParams(location.hash.split("?")[1]).get("words") ?? "";
    if (field.current.value !== words) field.current.value = words;
  }, [query.words]);

  const address = (changes) =>
    `#browse?${new URLSearchParams(Object.entries({ ...query, start: "", ...changes }).filter(([, value]) => value))}`;
  const set = (changes) => location.replace(address(changes));
  const select = (label, name, options) => html`
    <label>${label}
      <select aria-label=${label} value=${query[name] ?? options[0][0]}
        onChange=${(event) => set({ [name]: event.target.value, ...(name === "order" && { like: "" }) })}>
        ${options.map(([value, text]) => html`<option value=${value}>${text}</option>`)}
      </select>
    </label>`;
  const guessed = (row) => !row.classes && row.guess;
  const ticked = found?.rows.filter((row) => guessed(row) && !unticked.includes(row.id)) ?? [];
  const tick = (id) => setUnticked(unticked.includes(id) ? unticked.filter((each) => each !== id) : [...unticked, id]);
  const guesses = counted(ticked.length, "guess", "guesses");
  function accept() {
    setAccepted(found);
    const rows = ticked.map(({ id, guess, seen }) => ({ row: id, classes: guess, seen }));
    act("accept", { rows }, `Accepted ${guesses}`).then(({ error }) => (error ? setAccepted(null) : scrollTo(0, 0)));
  }

  const filters = html`
    <div class="controls" role="search">
      <label>Words
        <input ref=${field} type="search" dir="auto" defaultValue=${query.words ?? ""}
          onInput=${(event) => set({ words: event.target.value })} />
      </label>
      ${select("Show", "show", Object.entries(SHOW))}
      ${select("Label or guess", "of_class", [["", "Any"], ...state.classes.map((each) => [each.id, each.name])])}
      ${select("Order", "order", Object.entries(ORDER))}
    </div>`;
  if (!found) return html`${filters}<${Waiting} error=${error} />`;

  const caption = [
    counted(found.total, "text"),
    query.like && ", the most similar first",
    state.learner.read < state.learner.to_read && ". Texts that are still being read have no guess",
  ];
  const canAccept = !waiting && read && accepted !== found && ticked.length > 0;
  // It stands below the list, so that nobody accepts rows that have not been on the screen.
  const button = html`<button class="primary push" disabled=${!canAccept} onClick=${accept}>Accept ${guesses}</button>`;
  const rows = found.rows.map(
    (row) => html`<${Row} key=${row.id} row=${row} ticked=${ticked.includes(row)} tick=${guessed(row) && tick} />`,
  );
  const none = html`
    <${Empty} title="No text matches">
      <p>Use fewer words, or <a href="#browse">clear the filters</a>.</p>
    <//>`;
  return html`
    ${filters}
    <p class="row lead">
      <span class="muted" id="found">${caption}</span>
      ${query.like && html`<a href=${address({ like: "" })}>Back to all</a>`}
    </p>
    ${rows.length ? html`<ul class="card list" aria-busy=${Boolean(waiting)}>${rows}</ul>` : none}
    ${found.rows.some(guessed) && html`<p class="row">${button}</p>`}
    <${Pager} start=${Number(query.start ?? 0)} size=${found.size} total=${found.total}
      go=${(start) => set({ start })} />`;
}

function Row({ row, ticked, tick }) {
  const { state } = usePage();
  const [ids, kind] = row.classes
    ? [row.classes, ORIGINS[row.origin]]
    : [row.guess, row.guess ? "guess" : row.hidden ? "kept for a check" : ""];
  return html`
    <li>
      <span class="tick">${
        tick &&
        html`<input type="checkbox" checked=${ticked} onChange=${() => tick(row.id)}
        aria-label="Accept the guess for row ${row.number}" />`
      }</span>
      <a class="opening" dir="auto" href="#label?row=${row.id}">${row.text}</a>
      <span class="side">
        ${ids && html`<span class="tag ${row.classes ? "given" : ""}">${namesOf(state, ids)}</span>`}
        ${row.suggested && html`<span class="tag suspect">Perhaps ${namesOf(state, row.suggested)}</span>`}
        <span class="note">${kind}${kind && " · "}<a href="#browse?like=${row.id}">Similar</a></span>
      </span>
    </li>`;
}
