// Naming the classes, and changing them.

import { Topics } from "./topics.js";
import { counted, html, SomeTexts, useEffect, usePage, useRef } from "./ui.js";

function Add({ focus }) {
  const { state, act } = usePage();
  const field = useRef();
  useEffect(() => {
    if (focus) field.current.focus();
  }, []);
  async function submit(event) {
    event.preventDefault();
    const input = field.current;
    const names = input.value.split(/[,，،、;；؛]/).filter((name) => name.trim());
    const added = ({ classes }) => `Added ${counted(classes.length - state.classes.length, "class", "classes")}`;
    const answer = await act("classes", { kind: "add", names }, added);
    if (!answer.error) input.value = "";
  }
  return html`
    <form class="row" onSubmit=${submit}>
      <input ref=${field} class="grow" dir="auto" required aria-label="New classes"
        placeholder="Names, with commas between them" />
      <button class="primary">Add</button>
    </form>`;
}

function Several() {
  const { state, act } = usePage();
  const change = ({ target }) =>
    act(
      "classes",
      { kind: "multi_label", on: target.checked },
      target.checked
        ? "A text can have several classes"
        : "A text has one class. Those with none or several count as unlabelled",
    );
  if (state.sentiment) return null;
  return html`
    <label class="row option">
      <input type="checkbox" checked=${state.multi_label} onChange=${change} /> A text can have several classes
    </label>`;
}

export function Setup() {
  const { state } = usePage();
  return html`
    <section class="card setup">
      <h2>What do you want to tell apart?</h2>
      <p class="muted">
        Name at least two classes, in plain words: the first guesses come from the names. You can change them later.
      </p>
      ${state.classes.map((each) => html`<p>So far: <span class="tag given"><bdi>${each.name}</bdi></span></p>`)}
      <${Add} focus />
      <${Several} />
    </section>
    <${Topics} />
    <${SomeTexts} />`;
}

export function Classes() {
  const { state } = usePage();
  const rows = state.classes.map((each) => html`<${Class} key=${each.id} own=${each} />`);
  return html`
    <p class="lead muted">
      A description improves the first guesses.
      Merging and deleting keep every label, so the <a href="#history">history</a> can undo them.
    </p>
    ${rows.length > 0 && html`<ul class="card list">${rows}</ul>`}
    <section class="card setup"><${Add} /><${Several} /></section>`;
}

/** Saves when it is left, or on Enter. Until then the server's state does not overwrite what is typed. */
function Field({ value, save, ...rest }) {
  const field = useRef();
  useEffect(() => {
    field.current.value = value;
  }, [value]);
  async function onChange({ target }) {
    if ((await save(target.value)).error) target.value = value;
  }
  return html`<input ref=${field} dir="auto" ...${rest} onChange=${onChange} />`;
}

function Class({ own }) {
  const { state, act } = usePage();
  const { id, name, description, count } = own;
  const change = (body, done) => act("classes", { id, ...body }, done);
  const others = state.classes.filter((each) => each !== own);
  function merge(event) {
    event.preventDefault();
    const into = others.find((each) => each.id === Number(event.target.elements.into.value));
    change({ kind: "merge", into: into.id }, `Merged ${name} into ${into.name}`);
  }
  const remove = () =>
    change({ kind: "delete" }, `Deleted ${name}${count ? `, and set aside ${counted(count, "label")}` : ""}`);
  return html`
    <li class="class" aria-label=${name}>
      <${Field} class="name" aria-label="Name" title=${name} maxlength="200" value=${name}
        save=${(text) => change({ kind: "edit", name: text }, "Renamed")} />
      <${Field} class="grow" aria-label="Description" placeholder="Description" maxlength="2000" value=${description}
        save=${(text) => change({ kind: "edit", description: text }, "Described")} />
      <a class="count" href="#browse?show=labelled&of_class=${id}">${counted(count, "text")}</a>
      <form class="row" onSubmit=${merge}>
        <select name="into" required aria-label="Merge into">
          <option value="">Merge into…</option>
          ${others.map((each) => html`<option key=${each.id} value=${each.id}>${each.name}</option>`)}
        </select>
        <button>Merge</button>
        <button type="button" onClick=${remove}>Delete</button>
      </form>
    </li>`;
}
