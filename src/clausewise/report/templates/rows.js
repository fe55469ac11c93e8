"use strict";
// The list of rows that `parts.row_list` lays out. Users' text enters the document only as text nodes.
const PAGE = 50;
const FAR_DOWN = 300; // A clause that starts after so many characters is also shown above its text.
const byId = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
const counted = (count) => `${count.toLocaleString("en")} ${count === 1 ? "row" : "rows"}`;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

// A row under its head. A mark has `start`, `end`, `className` and `title`, and `leads` if it is what the reader seeks.
function markedRow(head, whole, marks) {
  const text = Object.assign(element("p", "cw-text"), { dir: "auto" });
  const letters = [...whole]; // Offsets count code points.
  const stretch = (start, end) => letters.slice(start, end).join("");
  const above = [];
  let at = 0;
  for (const { start, end, className, title, leads } of marks.toSorted((a, b) => a.start - b.start)) {
    if (end <= at) continue;
    const mark = Object.assign(element("mark", className, stretch(Math.max(at, start), end)), { title });
    if (leads && start > FAR_DOWN) above.push(element("p", "cw-text lead", element("bdi", "", mark.textContent)));
    text.append(stretch(at, start), mark);
    at = end;
  }
  text.append(whole.trim() ? stretch(at) : element("span", "cw-quiet", "(blank text)"));
  return element("li", "cw-row", element("div", "cw-head", ...head), ...above, text);
}

// Gives a function that lists some rows, each drawn by `item`, and says whether they are a sample and in what order.
function rowList(item) {
  let listed;
  let matching;

  function showMore() {
    const shown = byId("list").childElementCount;
    byId("list").append(...matching.slice(shown, shown + PAGE).map(item));
    byId("more").hidden = shown + PAGE >= matching.length;
  }

  function search() {
    const { rows, isSample, order } = listed;
    const sought = fold(byId("search").value).trim();
    matching = rows.filter((row) => !sought || (row.folded ??= fold(`${row.text} ${row.ids}`)).includes(sought));
    const all = counted(rows.length) + (isSample ? " in this page's sample" : "");
    byId("count").textContent = sought ? `Found in ${matching.length.toLocaleString("en")} of ${all}.` : `${all}${order}.`;
    byId("list").replaceChildren();
    showMore();
  }

  byId("search").addEventListener("input", search);
  byId("more").addEventListener("click", () => {
    const last = byId("list").lastElementChild;
    showMore();
    Object.assign(last.nextElementSibling, { tabIndex: -1 }).focus();
  });
  return (rows, isSample, order = "") => {
    listed = { rows, isSample, order };
    search();
  };
}
