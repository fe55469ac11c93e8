// The frame: the server's state, the views, and messages.

import { getState, NEEDS_TOKEN, OFFLINE, OTHER_PROJECT, post } from "./api.js";
import { Browse } from "./browse.js";
import { Classes } from "./classes.js";
import { ConfirmLabels, OtherProject, Token } from "./entry.js";
import { Help } from "./help.js";
import { History } from "./history.js";
import { Label } from "./label.js";
import { Progress } from "./progress.js";
import { Results } from "./results.js";
import { html, ignoreRepeats, number, Page, useEffect, useKeys, useRef, useState, Waiting } from "./ui.js";

const VIEWS = {
  label: Label,
  browse: Browse,
  history: History,
  classes: Classes,
  progress: Progress,
  results: Results,
};
const POLL_MS = 1000;
const MESSAGE_MS = 8000;

function readAddress() {
  const [view, query] = location.hash.slice(1).split("?");
  return { view: Object.hasOwn(VIEWS, view) ? view : "label", query: Object.fromEntries(new URLSearchParams(query)) };
}

function useAddress() {
  const [address, setAddress] = useState(readAddress);
  useEffect(() => {
    const changed = () => setAddress(readAddress());
    addEventListener("hashchange", changed);
    changed();
    return () => removeEventListener("hashchange", changed);
  }, []);
  return address;
}

function useServer() {
  const [server, setServer] = useState({});
  const changes = useRef(0);
  useEffect(() => {
    const poll = async () => {
      const before = changes.current;
      await getState().then(
        // An answer that a change has overtaken would take that change back.
        (state) => before === changes.current && setServer({ state }),
        (failure) => setServer((last) => ({ ...last, failure })),
      );
      setTimeout(poll, POLL_MS);
    };
    poll();
  }, []);
  const adopt = (state) => {
    changes.current += 1;
    setServer({ state });
  };
  return { ...server, adopt, fail: (failure) => setServer((last) => ({ ...last, failure })) };
}

const changing = { last: Promise.resolve(), undos: 0, opened: {} };

function App() {
  const { state, failure, adopt, fail } = useServer();
  const { view, query } = useAddress();
  const [message, say] = useState(null);
  const help = useRef();
  useEffect(() => {
    const timer = message && !message.failed && setTimeout(() => say(null), MESSAGE_MS);
    return () => clearTimeout(timer);
  }, [message]);
  useEffect(() => {
    if (!failure) say((last) => (last?.offline ? { text: "clausewise is back. Repeat your last step." } : last));
  }, [failure]);

  /** Gives the answer once the change is on the disk, or else `{ error }`, which is shown. Changes go in order. */
  function act(path, body, done) {
    changing.last = changing.last.then(() => change(path, body, done));
    return changing.last;
  }
  async function change(path, body, done) {
    try {
      const answer = await post(path, body);
      if (answer.state) adopt(answer.state);
      if (done) say({ text: typeof done === "function" ? done(answer.state) : done, action: answer.action });
      return answer;
    } catch (error) {
      if ([OFFLINE, NEEDS_TOKEN, OTHER_PROJECT].includes(error.status)) fail(error);
      const lost = error.status === NEEDS_TOKEN;
      const text = lost ? "That was not saved, since clausewise had been started again." : error.message;
      say({ text, failed: true, offline: lost || error.status === OFFLINE });
      return { error };
    }
  }
  /** By default the tab's latest step or, of a text that was opened from a list, its label. */
  async function undo(which = changing.opened) {
    if (changing.undos) return;
    changing.undos += 1;
    const answer = await act("undo", which);
    changing.undos -= 1;
    if (answer.error) return;
    say({ text: `Undone: ${answer.told.sentence}` });
    dispatchEvent(new CustomEvent("undone", { detail: answer.card }));
  }
  useKeys((event) => {
    const command = event.ctrlKey || event.metaKey;
    if (event.key === "?") help.current?.showModal();
    else if (command && event.key === "z") event.repeat || undo();
    else if (event.key === "/" && !command) location.hash = "browse";
    else return false;
    return true;
  });

  if (failure?.status === NEEDS_TOKEN) return html`<main><${Token} adopt=${adopt} /></main>`;
  if (failure?.status === OTHER_PROJECT) return html`<main><${OtherProject} /></main>`;
  if (!state) return html`<main><${Waiting} error=${failure} /></main>`;
  document.title = `${state.name} · clausewise`;
  return html`
    <${Page.Provider} value=${{ state, act, say, undo, changing }}>
      <header>
        <h1><bdi>${state.name}</bdi></h1>
        <nav aria-label="Views">
          ${Object.keys(VIEWS).map(
            (name) => html`
              <a href="#${name}" aria-current=${name === view ? "page" : null}>
                ${name[0].toUpperCase()}${name.slice(1)}</a>`,
          )}
        </nav>
        ${!state.unconfirmed && html`<${Status} state=${state} />`}
        <button class="quiet ${state.unconfirmed ? "push" : ""}" onClick=${() => help.current.showModal()}>Keys</button>
      </header>
      <main>
        <${Notices} state=${state} failure=${failure} />
        <${state.unconfirmed ? ConfirmLabels : VIEWS[view]} query=${query} />
      </main>
      <div class="message" role="status">
        ${
          message &&
          html`<div class=${message.failed ? "failed" : ""} role=${message.failed ? "alert" : null}>
            <span>${message.text}</span>
            ${message.action && html`<button class="quiet" onClick=${() => undo({ action: message.action })}>Undo</button>`}
            ${message.failed && html`<button class="quiet" onClick=${() => say(null)}>Dismiss</button>`}
          </div>`
        }
      </div>
      <${Help} dialog=${help} />
    <//>`;
}

function Status({ state }) {
  const { loaded, problem, read, to_read: total } = state.learner;
  return html`
    <p class="status muted">
      <span id="labelled">${number(state.labelled + state.copies)} of ${number(state.rows)} labelled</span>
      ${!loaded && !problem && html`<label>Loading the encoder <progress /></label>`}
      ${read < total && !problem && html`<label>Reading texts <progress value=${read} max=${total} /></label>`}
    </p>`;
}

function Notices({ state, failure }) {
  const [seen, setSeen] = useState(sessionStorage.notes);
  const notes = JSON.stringify(state.notes);
  const more = state.notes.slice(1).map((note) => html`<p>${note}</p>`);
  const dismiss = () => {
    sessionStorage.notes = notes;
    setSeen(notes);
  };
  const warnings = [
    failure && "clausewise does not answer. Every label that it confirmed is saved. Start it again to continue here.",
    state.learner.problem &&
      `You can label, but without new guesses. Mend this, and start the command again: ${state.learner.problem}`,
    state.file_changed && `${state.name} has changed. Restart the command to load the changes. Your labels are kept.`,
  ];
  return html`
    ${warnings.map((text) => text && html`<p class="warning" role="alert">${text}</p>`)}
    ${
      state.notes.length > 0 &&
      !state.unconfirmed &&
      seen !== notes &&
      html`<div class="notes row"><div class="grow">
        <p>${state.notes[0]}</p>
        ${state.notes.length > 1 && html`<details><summary>More about the file</summary>${more}</details>`}</div>
        <button class="quiet" onClick=${dismiss}>Dismiss</button></div>`
    }`;
}

ignoreRepeats();
preact.render(html`<${App} />`, document.getElementById("app"));
