// All that was done, each with its undo.

import { counted, Empty, html, namesOf, Pager, useAnswer, usePage, useState, Waiting } from "./ui.js";

export function History() {
  const { state } = usePage();
  const [start, go] = useState(0);
  const { found, error } = useAnswer("history", { start }, state.version);
  if (!found) return html`<${Waiting} error=${error} />`;
  if (!found.total)
    return html`
      <${Empty} title="Nothing has been done yet"><p><a href="#label">Label a text</a>, and it appears here.</p><//>`;
  return html`
    <p class="lead muted">Open a text to change its label. Anything can be undone, in any order.</p>
    <ul class="card list">${found.actions.map((action) => html`<${Entry} key=${action.id} action=${action} />`)}</ul>
    <${Pager} start=${start} size=${found.size} total=${found.total} go=${go} />`;
}

function Entry({ action }) {
  const { state, act } = usePage();
  const { id, sentence, undone, rows } = action;
  const link = (row) => html`<a class="opening" dir="auto" href="#label?row=${row.id}">${row.text}</a>`;
  const time = new Date(action.time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
  const tag = (row) => row.classes && html`<span class="tag">${namesOf(state, row.classes)}</span>`;
  return html`
    <li class=${undone ? "undone" : ""}>
      <div class="grow">
        <p><strong>${sentence}</strong> <span class="note">${time}${undone && " · undone"}</span></p>
        ${
          action.kind === "accept"
            ? html`<details><summary>${counted(rows.length, "text")}</summary>
                ${rows.map((row) => html`<p class="row">${link(row)}${tag(row)}</p>`)}
              </details>`
            : rows.map(link)
        }
      </div>
      <button onClick=${() => act("undo", { action: id, undone: !undone }, null)}>${undone ? "Redo" : "Undo"}</button>
    </li>`;
}
