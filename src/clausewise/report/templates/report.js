"use strict";
// Lists the rows a page at a time. Users' text enters the document only as text nodes.
const PAGE = 25;
const byId = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
const data = JSON.parse(byId("data").textContent);
const rows = data.rows.map(([number, label, predicted, confidence, abstains, body, ids, changes, rating]) => {
  const runs = typeof body === "string" ? null : body;
  const text = runs ? runs.map((run) => run[0]).join("") : body;
  const right = String(label) === String(predicted);
  return { number, label, predicted, confidence, abstains, right, wrong: !right, runs, text, ids, changes, rating };
});
const filters = Object.fromEntries([...document.querySelectorAll(".controls [id]")].map((node) => [node.id, node]));
// Where a word does not go on. Scripts without spaces have no such rule, and "so-so" or "it's" is one word.
const LETTER = String.raw`(?:(?![\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}])[\p{L}\p{N}\p{M}])`;
const EDGE = `(?:(?<!${LETTER}['’_-]?)|(?!['’_-]?${LETTER}))`;
const orders = {
  "": (a, b) => !a.runs - !b.runs,
  row: (a, b) => a.number - b.number,
  far: (a, b) => b.rating[2] - a.rating[2],
  sure: (a, b) => b.confidence - a.confidence,
  unsure: (a, b) => a.confidence - b.confidence,
};
let matching = [];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) node.append(child);
  return node;
}

const names = (numbers) => numbers.map((n) => data.labels[n]).join(", ") || "(no label)";

function named(role, text, ...rest) {
  return element("span", "", element("span", "cw-quiet", role), " ", element("b", "", element("bdi", "", text)), ...rest);
}

function item(row) {
  const head = element(
    "div",
    "cw-head",
    element("span", "cw-quiet", `Row ${row.number}${row.ids && ", "}${row.ids}`),
    row.right ? element("span", "right", "✓ right") : element("span", "wrong", "✗ wrong"),
    ...row.changes.map((kind) => element("span", "cw-quiet", kind.replace("_", " "))),
    named("predicted", names(row.predicted), ` ${(100 * Math.min(row.confidence, 0.999)).toFixed(1)}%`),
    ...(row.rating ? [named("expected", row.rating[1])] : []),
    ...(row.right ? [] : [named("label", row.rating?.[0] ?? names(row.label))]),
    ...(row.abstains ? [element("span", "cw-abstains", row.abstains)] : []),
  );
  const text = element("p", `cw-text by-${data.unit}`);
  text.dir = "auto";
  for (const [part, tone, shade, score] of row.runs ?? [[row.text]]) {
    text.append(tone ? Object.assign(element("mark", `${tone} s${shade}`, part), { title: score }) : part);
  }
  return element("li", "cw-row", head, text);
}

function showMore() {
  const shown = byId("list").childElementCount;
  byId("list").append(...matching.slice(shown, shown + PAGE).map(item));
  byId("more").hidden = shown + PAGE >= matching.length;
}

function update() {
  const [search, match, label, predicted, outcome, order] = Object.values(filters).map((filter) => filter.value);
  const sought = fold(search).trim();
  const edge = match ? EDGE : "";
  const pattern = new RegExp(edge + sought.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + edge, "u");
  matching = rows.filter(
    (row) =>
      (!label || row.label.includes(+label)) &&
      (!predicted || row.predicted.includes(+predicted)) &&
      (!outcome || row[outcome] || row.changes.includes(outcome)) &&
      (!sought || pattern.test((row.folded ??= fold(`${row.text} ${row.ids}`)))),
  );
  matching.sort(orders[order]);
  const wrong = matching.filter((row) => row.wrong).length;
  const [some, all, mistakes] = [matching.length, rows.length, wrong].map((count) => count.toLocaleString("en"));
  byId("count").textContent = `${some} of ${all} ${rows.length === 1 ? "row" : "rows"}, ${mistakes} wrong`;
  byId("list").replaceChildren();
  showMore();
}

document.querySelector(".controls").addEventListener("input", update);
byId("more").addEventListener("click", showMore);
// A link to the list names its filters in data attributes, and clears the others.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href="#rows"]');
  if (!link) return;
  for (const [name, filter] of Object.entries(filters)) filter.value = link.dataset[name] ?? "";
  update();
});
// After Back, the browser fills in the filters again, but only once this script has run and without an event.
addEventListener("pageshow", () => setTimeout(update));
update();
