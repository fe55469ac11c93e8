// The accuracy, the learning curve, and each class's count and share.

import {
  byParent,
  counted,
  html,
  number,
  ORIGINS,
  ownName,
  percent,
  range,
  useAnswer,
  useLayoutEffect,
  usePage,
  useRef,
  useState,
  Waiting,
} from "./ui.js";

export function Progress() {
  const { state } = usePage();
  const { fitted_on: fitted, auditing, read, to_read: total } = state.learner;
  const { found, error } = useAnswer("accuracy", {}, [state.version, auditing, state.suspects]);
  const outlook = useAnswer("outlook", {}, [state.version, fitted, Math.floor((10 * read) / (total || 1))]);
  if (!found) return html`<${Waiting} error=${error} />`;
  const tooEarly = html`<p class="muted">It needs two estimates, so it begins with random check ${found.needed + 1}.</p>`;
  const origins = Object.keys(ORIGINS).filter((key) => state.origins[key]);
  return html`
    <dl class="tiles">
      <${state.sentiment ? Agreement : Accuracy} found=${found} several=${state.multi_label} />
      <div class="card">
        <dt>Labels</dt><dd>${number(state.labelled)}</dd>
        <dd>
          ${origins.map((key) => html`<div>${number(state.origins[key])} ${ORIGINS[key]}</div>`)}
          ${state.copies > 0 && html`<div>${counted(state.copies, "repeated text")} with the same label</div>`}
          ${state.skipped > 0 && html`<div>${counted(state.skipped, "text")} skipped</div>`}
        </dd>
      </div>
      <${Change} outlook=${outlook} />
    </dl>
    <section class="card" hidden=${state.sentiment}>
      <h3>Learning curve</h3>
      ${found.curve.length > 1 ? html`<${Curve} points=${found.curve} />` : tooEarly}
      <p class="note">
        Every fourth text is drawn at random, and the model's guess is taken before it sees your label. The band is
        the 95% interval of the recent checks, which lag behind while the model improves fast. This is the accuracy of
        the page's quick model. Texts that you skipped do not count.
      </p>
    </section>
    <${Shares} outlook=${outlook} state=${state} />`;
}

function Agreement() {
  const { found } = useAnswer("agreement", {}, usePage().state.version);
  const basis = found && `Of those proposed or saved in your last ${counted(found.texts, "text")}.`;
  return html`
    <div class="card" id="accuracy">
      <dt>Opinions that needed no correction</dt>
      <dd>${found ? percent(found.share) : "Not yet known"}</dd>
      <dd>${basis} You saw the proposals, and the texts were not drawn at random, so this is no accuracy.</dd>
    </div>`;
}

function Accuracy({ found, several }) {
  const best = found.accuracy ?? found.file;
  const lacking = found.unguessed
    ? `${counted(found.checks + found.unguessed, "random check")} so far. They count once the model has read some texts.`
    : `${found.checks} of the ${found.needed} random checks that it needs. Go on labelling.`;
  const basis = found.accuracy
    ? `from the latest ${counted(best.rows, "random check")}`
    : best &&
      `on ${counted(best.rows, "label")} of the file, each predicted by a model that had not seen it. They may not be a random sample`;
  return html`
    <div class="card" id="accuracy">
      <dt>${several ? "Texts with every class right" : "Accuracy"}</dt>
      <dd>${best ? percent(best.value) : "Not yet known"}</dd>
      <dd>${best ? `Probably ${range(best.interval)}, ${basis}.` : lacking}</dd>
    </div>`;
}

function Change({ outlook }) {
  const change = outlook.found?.change;
  const advice = change?.settled ? "Train the full model now, or go on to narrow the interval." : "";
  const [verdict, reason] = change
    ? [
        change.settled ? "Hardly" : "Yes",
        `The last ${counted(change.labels, "label")} changed ${percent(change.changed)} of the guesses. ${advice}`,
      ]
    : outlook.waiting
      ? ["…", "Working it out."]
      : ["Cannot tell yet", outlook.found?.no_change_because ?? "The model makes no guesses yet."];
  return html`<div class="card" id="change"><dt>Do more labels help?</dt><dd>${verdict}</dd><dd>${reason}</dd></div>`;
}

function Curve({ points }) {
  const element = useRef();
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry.contentRect.width));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  const [left, top, bottom] = [44, 8, 180];
  const most = Math.max(1, ...points.map((point) => point.labels));
  const least = Math.min(0.5, Math.floor(4 * Math.min(...points.map((point) => point.interval[0]))) / 4);
  const x = (labels) => left + ((width - left - 16) * labels) / most;
  const y = (share) => bottom - ((bottom - top) * (share - least)) / (1 - least);
  const line = (read) => points.map((point) => `${x(point.labels)},${y(read(point))}`);
  const step = [1, 2, 5, 10]
    .map((factor) => factor * 10 ** Math.floor(Math.log10(Math.max(1, most / 5))))
    .find((size) => size >= most / 5);
  const ticks = Array.from({ length: Math.floor(most / step) + 1 }, (_, place) => place * step);
  const level = (share) => html`
    <line x1=${left} x2=${x(most)} y1=${y(share)} y2=${y(share)} />
    <text x=${left - 8} y=${y(share) + 4} text-anchor="end">${percent(share)}</text>`;
  const tick = (labels) => html`<text x=${x(labels)} y=${bottom + 18} text-anchor="middle">${number(labels)}</text>`;
  const band = [...line((point) => point.interval[0]), ...line((point) => point.interval[1]).reverse()];
  return html`
    <div ref=${element}>
      <svg class="curve" height="220" role="img"
        aria-label="Accuracy from ${percent(points[0].value)} to ${percent(points.at(-1).value)}, after ${most} labels">
        ${[0, 0.25, 0.5, 0.75, 1].filter((share) => share >= least).map(level)}
        ${ticks.map(tick)}
        <text x=${x(most / 2)} y=${bottom + 36} text-anchor="middle">Labels</text>
        <polygon points=${band.join(" ")} />
        <polyline points=${line((point) => point.value).join(" ")} />
      </svg>
    </div>`;
}

function Shares({ outlook, state }) {
  const { shares = {}, counted: exact, corrected } = outlook.found ?? {};
  const lines = byParent(state, state.classes).flatMap(([parent, children]) => {
    const own = children.map((each) => ({ ...each, ...shares[each.id], name: ownName(state, each) }));
    if (!parent) return own;
    const sum = (key) => own.reduce((total, each) => total + each[key], 0);
    const share = state.multi_label || Number.isNaN(sum("share")) ? undefined : sum("share");
    const all = { name: parent, count: sum("count"), share, look: "parent" };
    return [all, ...own.map((each) => ({ ...each, look: "child" }))];
  });
  const most = Math.max(0.01, ...lines.map((each) => each.share ?? 0));
  const notes = [
    [outlook.error, outlook.error?.message],
    [!outlook.found, "The shares appear once the model makes guesses."],
    [exact, "Every text has a label, so the shares are counted."],
    [
      corrected,
      "Shares of the whole file, corrected for the mistakes that the random checks show, with 95% intervals.",
    ],
    [
      true,
      `Uncorrected counts of labels and guesses, which may be far off.${state.sentiment ? "" : " They are corrected after 20 random checks."}`,
    ],
  ];
  return html`
    <section class="card">
      <h3>Classes</h3>
      <table id="shares">
        <thead><tr><th>Class</th><th>Labelled</th><th>Share</th><th>Interval</th><td class="bars" /></tr></thead>
        <tbody>
          ${lines.map(
            ({ name, count, share, interval, look }) => html`<tr class=${look}>
              <th><bdi>${name}</bdi></th><td>${number(count)}</td><td>${share === undefined ? "" : percent(share)}</td>
              <td class="muted">${interval && range(interval)}</td>
              <td class="bars"><div class="bar" style=${{ width: percent((share ?? 0) / most) }} /></td>
            </tr>`,
          )}
        </tbody>
      </table>
      <p class="note">${notes.find(([applies]) => applies)[1]}</p>
    </section>`;
}
