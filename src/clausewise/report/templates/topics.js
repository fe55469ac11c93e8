// The address names what is chosen, so Back and bookmarks work.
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
const isChosen = (topic) => !view.topics || view.topics.includes(topic);

function linkTo(topic) {
  const link = element("a", topics[topic].hue, element("bdi", "", topics[topic].name));
  return Object.assign(link, { href: `#topic-${topic + 1}` });
}

function item(row) {
  const known = element("span", "cw-quiet", `Row ${row.number}${row.ids && ", "}${row.ids}`);
  const others = row.mentions.map(([topic]) => topic).filter((topic) => !(view.typical && isChosen(topic)));
  const also = view.typical && others.length ? [element("span", "cw-quiet", "Also:")] : [];
  const letters = [...row.text];
  const marks = row.mentions
    .filter(([topic, start, end]) => isChosen(topic) && letters.slice(start, end).join("") !== row.text.trim())
    .map(([topic, start, end]) => {
      return { start, end, className: topics[topic].hue, title: topics[topic].name, leads: Boolean(view.typical) };
    });
  return markedRow([known, ...also, ...others.map(linkTo)], row.text, marks);
}

const showRows = rowList(item);

function listRows() {
  const own = rows.filter(view.has ?? ((row) => row.mentions.some(([topic]) => isChosen(topic))));
  const typical = view.typical ?? [];
  const rank = (row) => typical.indexOf(row.number) + 1 || typical.length + 1;
  own.sort((a, b) => rank(a) - rank(b));
  showRows(own, own.length < view.rows, typical.length ? ": the most typical first, then in the file's order" : "");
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
