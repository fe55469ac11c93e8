// What stands in for the views while the project cannot be shown, or a question must be answered first.

import { getState } from "./api.js";
import { counted, Empty, html, SomeTexts, useEffect, usePage, useRef, useState } from "./ui.js";

export function Token({ adopt }) {
  const [wrong, setWrong] = useState(false);
  const field = useRef();
  function submit(event) {
    event.preventDefault();
    sessionStorage.token = field.current.value.trim().replace(/.*#token=/, "");
    getState().then(adopt, () => {
      sessionStorage.removeItem("token");
      setWrong(true);
    });
  }
  useEffect(() => field.current.focus(), []);
  return html`
    <${Empty} title="This project needs its token">
      <p>
        Open the link that <code>clausewise label</code> printed when it last started, or the file
        ${" "}<code>open.html</code> in the project's folder. If you set <code>CLAUSEWISE_TOKEN</code>, enter it here.
      </p>
      <form class="row" onSubmit=${submit}>
        <input ref=${field} type="password" aria-label="Token" pattern="[ -~]+" required />
        <button class="primary">Open</button>
      </form>
      ${wrong && html`<p class="warning" role="alert">That is not the token.</p>`}
    <//>`;
}

export const OtherProject = () => html`
  <${Empty} title="Another project is open at this address">
    <p>Every label that was confirmed here is saved in the earlier project.</p>
    <p><a class="button primary" href="./">Open the other project</a></p>
  <//>`;

/** The file's labels come from a column that was only guessed. */
export function ConfirmLabels() {
  const { state, act } = usePage();
  const column = state.label_columns.join(", ");
  const tag = ({ name, count }) => html`<span class="tag"><bdi>${name}</bdi>: ${counted(count, "text")}</span>`;
  return html`
    <section class="card setup">
      <h2>Does the column “<bdi>${column}</bdi>” hold your labels?</h2>
      <p class="row">${state.classes.slice(0, 12).map(tag)}${state.classes.length > 12 && "…"}</p>
      <p class="row">
        <button onClick=${() => act("confirm", { keep: true })}>Yes, these are my classes</button>
        <button onClick=${() => act("confirm", { keep: false })}>No, I will name my own</button>
      </p>
    </section>
    <${SomeTexts} />`;
}
