// Leaving with the labels, the full model and its summary.

import { counted, html, namesOf, usePage } from "./ui.js";

const FORMATS = { csv: "CSV", xlsx: "Excel", jsonl: "JSON Lines" };

export function Results() {
  const { state, act, say } = usePage();
  const running = state.job?.state === "running";
  async function download(format) {
    say({ text: "Writing the file…" });
    const answer = await act("export", { format });
    if (answer.error) return;
    say({ text: `Wrote ${counted(answer.rows, "row")} to ${answer.path}` });
    Object.assign(document.createElement("a"), { href: `.${state.files[answer.name]}`, download: "" }).click();
  }
  const start = (kind, text, look) =>
    html`<button class=${look} disabled=${running} onClick=${() => act("start", { kind })}>${text}</button>`;
  const format = ([extension, name]) => html`<button onClick=${() => download(extension)}>${name}</button>`;
  const summary = `.${state.files["summary.html"]}`;
  const own = state.label_columns
    .map((name) => `“${["label", "opinions"].includes(name) ? `input_${name}` : name}”`)
    .join(", ");
  const unused = state.classes.filter((each) => !each.count).map((each) => each.id);
  const outdated = (what) =>
    state.outdated && !running && html`<p class="warning">Labels or classes have changed since ${what}.</p>`;
  return html`
    <section class="card">
      <h3>Export the labels</h3>
      <p class="muted">
        Every row with its own columns, its label and ${state.sentiment ? "opinions" : "marks"}, and how the label was given.
        The command <code>clausewise train${state.sentiment && " --sentiment"}</code> reads it as it is.
      </p>
      <p class="row">${Object.entries(FORMATS).map(format)}</p>
      <p class="note">
        The current labels are in the column “label”${state.sentiment && ", and the opinions in “opinions”"}.
        ${state.origins.file > 0 && ` Your file's own labels stay in ${own}, without your corrections.`}
        ${" "}In CSV, a text that starts with =, +, - or @ gets an apostrophe, so that no spreadsheet runs it as a
        formula. The other formats need none.
      </p>
    </section>
    <section class="card">
      <h3>Train the full model</h3>
      <p class="muted">
        This trains the encoder too, on ${counted(state.labelled, "label")}, and can take minutes.
        You can go on labelling.
      </p>
      ${
        state.multi_label &&
        !state.sentiment &&
        unused.length > 0 &&
        html`<p class="warning">No text is labelled ${namesOf(state, unused)}, so training cannot learn that.</p>`
      }
      ${outdated("the model was trained")}
      <p class="row">${start("train", state.model ? "Train again" : "Train", "primary")}</p>
      <${Job} kind="train" />
      ${state.model && html`<p id="model">Use it with <code>clausewise predict "${state.model}" FILE</code></p>`}
    </section>
    <section class="card">
      <h3>Summarize the file</h3>
      <p class="muted">
        One page that says how many texts are about what, and why.
        It uses the full model${state.model && !state.outdated ? "" : ", which is trained first"}.
      </p>
      ${state.summary && outdated("the summary was made")}
      <p class="row">
        ${state.summary && html`<a class="button primary" href=${summary} target="_blank">Open the summary</a>`}
        ${start("summary", state.summary ? "Summarize again" : "Summarize", "")}
      </p>
      <${Job} kind="summary" />
    </section>`;
}

function Job({ kind }) {
  const { state, act } = usePage();
  if (state.job?.kind !== kind) return null;
  const { state: stage, progress, lines } = state.job;
  const outcomes = {
    done: "Finished.",
    cancelled: "Cancelled. Earlier results are as they were.",
    failed: "It failed. Fix the problem shown below, and try again.",
  };
  const done = progress && { max: 100, value: progress.percent };
  return html`
    <div class="job" id="job">
      ${
        stage === "running"
          ? html`<p class="row">
              <progress key=${Boolean(progress)} aria-label="Progress" ...${done} />
              <span class="muted">${progress ? `${progress.stage}, ${progress.left} left` : "Working…"}</span>
              <button class="push" onClick=${() => act("cancel")}>Cancel</button>
            </p>`
          : html`<p class=${stage === "failed" ? "warning" : ""} role="status">${outcomes[stage]}</p>`
      }
      ${lines.length > 0 && html`<pre>${lines.join("\n")}</pre>`}
    </div>`;
}
