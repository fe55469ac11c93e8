// Topics that are found in the texts, for a person who does not yet know which classes to name.

import { counted, html, useAnswer, useEffect, usePage, useState } from "./ui.js";

const POLL_MS = 1000;

function Choice({ topics }) {
  const { act } = usePage();
  const [left, setLeft] = useState(new Set());
  const toggle = (place) =>
    setLeft(new Set(left.has(place) ? [...left].filter((own) => own !== place) : [...left, place]));
  const count = topics.length - left.size;
  function submit(event) {
    event.preventDefault();
    const kept = [...topics.keys()].filter((place) => !left.has(place));
    const names = Object.fromEntries(kept.map((place) => [place, event.target.elements[`name-${place}`].value]));
    act("use_topics", { names }, ({ classes }) => `The project has ${counted(classes.length, "class", "classes")}`);
  }
  const item = (topic, place) => html`
    <li>
      <span class="tick">
        <input type="checkbox" aria-label=${`Use ${topic.name}`} checked=${!left.has(place)}
          onChange=${() => toggle(place)} />
      </span>
      <div class="grow">
        <div class="row">
          <input name=${`name-${place}`} dir="auto" maxlength="200" required aria-label=${`Name of ${topic.name}`}
            defaultValue=${topic.name} disabled=${left.has(place)} />
          <span class="muted">${(100 * topic.share).toFixed(1)}% of the texts</span>
        </div>
        <p class="muted" dir="auto">${topic.quote}</p>
      </div>
    </li>`;
  return html`
    <form onSubmit=${submit}>
      <p class="muted">
        Untick the topics that you do not need. You can rename the others, or merge two by giving them the same name.
      </p>
      <div class="row">
        <button class="primary" disabled=${count < 2}>Use ${counted(count, "topic")}</button>
        <button type="button" onClick=${() => setLeft(new Set(count ? topics.keys() : []))}>
          ${count ? "Untick all" : "Tick all"}
        </button>
      </div>
      <ul class="list">${topics.map(item)}</ul>
    </form>`;
}

export function Topics() {
  const { act } = usePage();
  const [turn, setTurn] = useState(0);
  const { found } = useAnswer("topics", {}, [turn]);
  useEffect(() => {
    const timer = found?.searching && setTimeout(() => setTurn((last) => last + 1), POLL_MS);
    return () => clearTimeout(timer);
  }, [found]);
  const start = () => act("find_topics").then(() => setTurn((last) => last + 1));
  const offer = html`
    <p class="muted">clausewise can group the texts into topics, for you to choose your classes from.</p>
    ${found?.problem && html`<p class="warning" role="alert">${found.problem}</p>`}
    <div class="row">
      <button disabled=${found?.searching} onClick=${start}>Find topics</button>
      <span role="status" class="muted">
        ${found?.searching && "Reading and grouping the texts. This can take a minute."}
      </span>
    </div>`;
  return html`
    <section class="card setup">
      <h2>${found?.topics.length ? "Topics in your texts" : "Not sure yet?"}</h2>
      ${found?.topics.length ? html`<${Choice} topics=${found.topics} />` : offer}
    </section>`;
}
