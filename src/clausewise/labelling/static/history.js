// All that was done, each with its undo.

import { counted, Empty, html, namesOf, number, Pager, useAnswer, usePage, Waiting } from "./ui.js";

export function History({ query }) {
  const { state } = usePage();
  const start = Number(query.start ?? 0);
  const go = (place) => location.replace(`#history?start=${place}`);
  const { found, error } = useAnswer("history", { start }, state.version);
  if (!found) return html`<${Waiting} error=${error} />`;
  if (!found.total)
    return html`
      <${Empty} title="Nothing has been done yet"><p><a href="#label">Label a text</a>, and it appears here.</p><//>`;
  return html`
    <p class="lead muted">Open a text to change its label. Steps can be undone in any order.</p>
    <ul class="card list">${found.actions.map((action) => html`<${Entry} key=${action.id} action=${action} />`)}</ul>
    <${Pager} start=${start} size=${found.size} total=${found.total} go=${go} />`;
}

function Entry({ action }) {
  const { state, act } = usePage();
  const { id, sentence, undone, replaced, rows } = action;
  const link = (row) => html`
    <div class="entry">
      <span class="note">${row.number ? `Row ${number(row.number)}` : "No longer in the file"}</span>
      <div class="grow">
        <a class="opening" dir="auto" href="#label?row=${row.id}">${row.text}</a>
        ${row.marks.map((words) => html`<mark class="marked" dir="auto">${words}</mark> `)}
      </div>
      ${action.kind === "accept" && html`<span class="tag">${namesOf(state, row.classes)}${row.replaced && ", replaced"}</span>`}
    </div>`;
  const time = new Date(action.time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
  const status = [undone && " · undone", replaced && " · replaced by a newer label"];
  const toggle = () => act("undo", { action: id, undone: !undone }, null);
  return html`
    <li class=${undone || replaced ? "undone" : ""}>
      <div class="grow">
        <p><strong>${sentence}</strong> <span class="note">${time}${status}</span></p>
        ${
          action.kind === "accept"
            ? html`<details><summary>${counted(rows.length, "text")}</summary>
                ${rows.map(link)}
              </details>`
            : rows.map(link)
        }
      </div>
      ${!replaced && html`<button onClick=${toggle}>${undone ? "Redo" : "Undo"}</button>`}
    </li>`;
}
