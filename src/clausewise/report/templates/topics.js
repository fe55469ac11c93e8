"use strict";
// The address names what is chosen, so Back and bookmarks work. Users' text enters the document only as text nodes.
const PAGE = 50;
const FAR_DOWN = 300; // A topic's clause that starts after so many characters is also shown above its text.
const byId = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
const counted = (count) => `${count.toLocaleString("en")} ${count === 1 ? "row" : "rows"}`;
const { total, untopical, themes, topics, points, rows: cells } = JSON.parse(byId("data").textContent);
const rows = cells.map(([number, ids, text, mentions]) => ({ number, ids, text, mentions }));
themes.forEach((theme, place) => {
  for (const number of theme.topics) Object.assign(topics[number], { theme: theme.name, hue: `hue-${place % 12}` });
});

// What an address can name. Without `topics`, no topic stands out.
const views = new Map([
  ["#all", { name: "All rows", rows: total, has: () => true }],
  ["#none", { name: "No topic", rows: untopical, topics: [], has: (row) => !row.mentions.length }],
  ...themes.map((theme, place) => [`#theme-${place + 1}`, theme]),
  ...topics.map((topic, place) => [`#topic-${place + 1}`, { ...topic, topics: [place] }]),
]);
let view;
let matching = [];
const isChosen = (topic) => !view.topics || view.topics.includes(topic);

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function linkTo(topic) {
  const link = element("a", topics[topic].hue, element("bdi", "", topics[topic].name));
  return Object.assign(link, { href: `#topic-${topic + 1}` });
}

function item(row) {
  const known = element("span", "cw-quiet", `Row ${row.number}${row.ids && ", "}${row.ids}`);
  const others = row.mentions.map(([topic]) => topic).filter((topic) => !(view.typical && isChosen(topic)));
  const also = view.typical && others.length ? [element("span", "cw-quiet", "Also:")] : [];
  const text = Object.assign(element("p", "cw-text"), { dir: "auto" });
  const letters = [...row.text]; // Offsets count code points.
  const stretch = (start, end) => letters.slice(start, end).join("");
  const leads = [];
  let at = 0;
  for (const [topic, start, end] of row.mentions.filter(([topic]) => isChosen(topic)).sort((a, b) => a[1] - b[1])) {
    if (stretch(start, end) === row.text.trim()) continue;
    const mark = Object.assign(element("mark", topics[topic].hue, stretch(start, end)), { title: topics[topic].name });
    if (view.typical && start > FAR_DOWN) {
      leads.push(element("p", "cw-text lead", element("bdi", "", mark.textContent)));
    }
    text.append(stretch(at, start), mark);
    at = end;
  }
  text.append(row.text.trim() ? stretch(at) : element("span", "cw-quiet", "(blank text)"));
  return element("li", "cw-row", element("div", "cw-head", known, ...also, ...others.map(linkTo)), ...leads, text);
}

function showMore() {
  const shown = byId("list").childElementCount;
  byId("list").append(...matching.slice(shown, shown + PAGE).map(item));
  byId("more").hidden = shown + PAGE >= matching.length;
}

function listRows() {
  const own = rows.filter(view.has ?? ((row) => row.mentions.some(([topic]) => isChosen(topic))));
  const sought = fold(byId("search").value).trim();
  matching = own.filter((row) => !sought || (row.folded ??= fold(`${row.text} ${row.ids}`)).includes(sought));
  const typical = view.typical ?? [];
  const rank = (row) => typical.indexOf(row.number) + 1 || typical.length + 1;
  matching.sort((a, b) => rank(a) - rank(b));
  const sample = own.length < view.rows ? ` in this page's sample` : "";
  const order = typical.length ? ": the most typical first, then in the file's order" : "";
  byId("count").textContent = sought
    ? `Found in ${matching.length.toLocaleString("en")} of ${counted(own.length)}${sample}.`
    : `${counted(own.length)}${sample}${order}.`;
  byId("list").replaceChildren();
  showMore();
}

function drawDots() {
  const dots = points.map(([x, y, topic], place) => {
    const dot = document.createElementNS("http://www.w3.org/2000/svg", "circle");
    const attributes = { cx: `${x}%`, cy: `${y}%`, r: 3, class: topics[topic].hue, "data-place": place };
    for (const [name, value] of Object.entries(attributes)) dot.setAttribute(name, value);
    return dot;
  });
  const drawing = byId("map").querySelector("svg");
  drawing.append(...dots);
  const pointOf = (event) => points[event.target.dataset.place];
  drawing.addEventListener("click", (event) => pointOf(event) && (location.hash = `#topic-${pointOf(event)[2] + 1}`));
  drawing.addEventListener("pointerout", () => (byId("tip").hidden = true));
  drawing.addEventListener("pointerover", (event) => {
    if (!pointOf(event)) return;
    const [x, y, topic, text] = pointOf(event);
    byId("tip").replaceChildren(element("b", "", topics[topic].name), text);
    const translate = `-${x}% ${y < 50 ? "1rem" : "calc(-100% - 1rem)"}`;
    Object.assign(byId("tip").style, { left: `${x}%`, top: `${y}%`, translate });
    byId("tip").hidden = false;
  });
  return dots;
}

// A topic's name stands at the dot that is nearest to its other dots.
const middles = topics.map((_, topic) => {
  const own = points.filter((point) => point[2] === topic);
  const spread = ([x, y]) => own.reduce((sum, other) => sum + Math.hypot(x - other[0], y - other[1]), 0);
  return own.map((point) => [spread(point), point]).sort((a, b) => a[0] - b[0])[0]?.[1];
});

// The chosen topics are named first, and then the largest, wherever there is room.
function markMap() {
  dots.forEach((dot, place) => dot.classList.toggle("faint", !isChosen(points[place][2])));
  const order = [...topics.keys()].filter((topic) => middles[topic]).sort((a, b) => isChosen(b) - isChosen(a));
  const names = order.map((topic) =>
    Object.assign(linkTo(topic), { tabIndex: -1, className: isChosen(topic) ? "" : "faint" }),
  );
  byId("names").replaceChildren(...names);
  const { clientWidth, clientHeight } = byId("map");
  const sizes = names.map((name) => [name.offsetWidth, name.offsetHeight]);
  const taken = [];
  order.forEach((topic, place) => {
    const [width, height] = sizes[place];
    const left = Math.max(0, Math.min(clientWidth - width, (middles[topic][0] * clientWidth) / 100 - width / 2));
    const top = (middles[topic][1] * clientHeight) / 100 - height / 2;
    const isFree = taken.every(
      ([x, y, wide]) => Math.abs(y - top) > height + 8 || left > x + wide + 10 || x > left + width + 10,
    );
    if (!isFree) return names[place].remove();
    taken.push([left, top, width]);
    Object.assign(names[place].style, { left: `${left}px`, top: `${top}px` });
  });
}

function choose(address) {
  view = views.get(address);
  for (const link of byId("topics").querySelectorAll("a")) link.ariaCurrent = link.hash === address ? "true" : null;
  byId("chosen").textContent = view.name;
  const share = `${counted(view.rows)}, ${((100 * view.rows) / total).toFixed(1)}% of all.`;
  const theme = view.theme && view.theme !== view.name ? `Theme: ${view.theme}.` : "";
  const words = view.words?.length ? `Its words: ${view.words.join(", ")}.` : "";
  const hint = topics.length ? "Choose a theme or a topic to read its rows." : "";
  byId("about").textContent = view.topics ? [share, theme, words].join(" ").trim() : hint;
  byId("search").value = "";
  listRows();
  if (dots.length) markMap();
}

// Beside the list, the map stays in sight. Below it, as on a phone, the rows come to the top.
function reveal() {
  const isBeside = getComputedStyle(byId("topics")).position === "sticky";
  (isBeside ? byId("reader").parentElement : byId("reader")).scrollIntoView();
  byId("chosen").focus({ preventScroll: true });
}

const dots = points.length ? drawDots() : [];
const current = () => byId("topics").querySelector("[aria-current]");
byId("search").addEventListener("input", listRows);
byId("more").addEventListener("click", () => {
  const last = byId("list").lastElementChild;
  showMore();
  Object.assign(last.nextElementSibling, { tabIndex: -1 }).focus();
});
byId("back").addEventListener("click", (event) => {
  event.preventDefault();
  current().focus();
});
addEventListener("hashchange", () => {
  if (location.hash && !views.has(location.hash)) return;
  choose(location.hash || "#all");
  if (location.hash) reveal();
});
// Choosing the same again changes no address.
byId("topics").addEventListener("click", (event) => event.target.closest("a")?.hash === location.hash && reveal());
addEventListener("resize", () => dots.length && markMap());
choose(views.has(location.hash) ? location.hash : "#all");
