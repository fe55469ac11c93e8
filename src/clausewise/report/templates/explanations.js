"use strict";
const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
const [search, predicted, count] = ["search", "predicted", "count"].map((id) => document.getElementById(id));
const rows = [...document.querySelectorAll(".cw-row")].map((node) => ({
  node,
  text: fold(node.querySelector(".cw-text").textContent),
  ids: fold(node.querySelector(".cw-ids").textContent).split(" · ").slice(1).join(" "),
  labels: [...node.querySelectorAll(".cw-prediction")].map((label) => label.textContent),
}));

function update() {
  const sought = fold(search.value).trim();
  let shown = 0;
  for (const row of rows) {
    const found = row.text.includes(sought) || ` ${row.ids} `.includes(` ${sought} `);
    const matches = found && (!predicted.value || row.labels.includes(predicted.value));
    row.node.hidden = !matches;
    shown += matches;
  }
  const all = `${rows.length.toLocaleString("en")} ${rows.length === 1 ? "text" : "texts"}`;
  count.textContent = shown === rows.length ? all : `${shown.toLocaleString("en")} of ${all}`;
}

for (const label of [...new Set(rows.flatMap((row) => row.labels))].sort()) {
  predicted.add(new Option(label, label));
}
const controls = document.querySelector(".controls");
controls.addEventListener("input", update);
controls.hidden = false;
update();
