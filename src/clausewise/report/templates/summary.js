// Every number links to an address such as #rows?topic=2&sentiment=negative, so Back and bookmarks work.
const PREFIX = "#rows?";
const NO_TOPIC = "-1";
const OPINIONS = { negative: "complaint", positive: "praise", neutral: "neutral" };
const ORDERS = {
  newest: (a, b) => b.day - a.day,
  lowest: (a, b) => (a.rating ?? Number.MAX_VALUE) - (b.rating ?? Number.MAX_VALUE),
  file: () => 0,
  random: (a, b) => a.luck - b.luck,
};
const panel = byId("rows");
const form = byId("filters");
let data;
let chosen;
let opener;

// The rows are parsed when they are first asked for, so a large page opens as quickly as a small one.
function load() {
  const found = JSON.parse(byId("data").textContent);
  const rows = found.rows.map(([number, ids, day, rating, unfamiliar, groups, text, mentions]) => {
    return { number, ids, day, rating, unfamiliar: unfamiliar > 0, groups, text, mentions, luck: Math.random() };
  });
  return { ...found, rows };
}

const fits = (name, value) => !chosen.has(name) || chosen.get(name).split(",").includes(String(value));
const isSought = ([, , topic, sentiment, reason]) =>
  fits("topic", topic) && fits("sentiment", data.sentiments[sentiment]) && fits("reason", reason);
const seeksMentions = () => ["topic", "sentiment", "reason"].some((name) => chosen.has(name));
const nameOf = (topic) => data.topics.at(topic);

// A clause with several topics is marked once. A whole text is marked only to show its sentiment.
function marksOf(row) {
  const marks = new Map();
  const length = [...row.text.trim()].length;
  for (const [start, end, topic, place] of row.mentions.filter(isSought)) {
    const sentiment = data.sentiments[place];
    if (!sentiment && end - start >= length) continue;
    const mark = marks.get(start) ?? { start, end, className: sentiment ?? "decided", leads: chosen.has("topic") };
    const title = [nameOf(topic), OPINIONS[sentiment]].filter(Boolean).join(": ");
    marks.set(start, { ...mark, title: mark.title ? `${mark.title}; ${title}` : title });
  }
  return [...marks.values()];
}

function item(row) {
  const head = [element("bdi", "cw-quiet", row.ids)];
  if (row.rating !== null) head.push(element("b", "", `${data.rating}: ${row.rating}`));
  data.by.forEach(({ column, period, groups }, place) => {
    const names = row.groups[place].map((group) => groups[group]).join(", ");
    if (!period) head.push(element("bdi", "cw-quiet", `${column}: ${names}`));
  });
  if (!data.sentiments.length) head.push(...row.mentions.map(([, , topic]) => element("bdi", "class", nameOf(topic))));
  return markedRow(head, row.text, marksOf(row));
}

const showRows = rowList(item);

// An address may name several groups, such as all the months since a change. They get an entry of their own.
function offerSeveral({ period, groups }, place) {
  const select = form.elements[`by${place}`];
  const value = chosen.get(select.name);
  select.querySelector(".several")?.remove();
  if (!value?.includes(",")) return;
  const own = value.split(",").map(Number);
  const isUnbroken = period && own.at(-1) - own[0] === own.length - 1;
  const name = isUnbroken ? `${groups[own[0]]} to ${groups[own.at(-1)]}` : `The other ${period ?? "group"}s`;
  select.add(Object.assign(new Option(name, value), { className: "several" }), 1);
}

function heading() {
  if (chosen.has("row")) return "The whole text";
  const reason = chosen.has("topic") && data.reasons.at(chosen.get("topic"))?.[chosen.get("reason")];
  const selected = [...form.elements].filter((select) => select.name !== "order" && select.value);
  const names = selected.map((select) => select.selectedOptions[0].textContent);
  return [...(reason ? [`“${reason}”`] : []), ...names].join(" · ") || "All texts";
}

function listRows() {
  data.by.forEach(offerSeveral);
  for (const select of form.elements) select.value = chosen.get(select.name) ?? select.options[0].value;
  const groups = data.by.map((_, place) => chosen.get(`by${place}`)?.split(",").map(Number));
  const rows = data.rows.filter(
    (row) =>
      groups.every((wanted, place) => !wanted || row.groups[place].some((group) => wanted.includes(group))) &&
      fits("row", row.number) &&
      fits("rated", row.rating !== null) &&
      fits("unfamiliar", row.unfamiliar) &&
      (!seeksMentions() || row.mentions.some(isSought)),
  );
  byId("chosen").textContent = heading();
  showRows(rows.sort(ORDERS[form.elements.order.value]), data.rows.length < data.total);
  const areAlike = /^-?\d+$/.test(chosen.get("topic")) && (chosen.has("sentiment") || !data.sentiments.length);
  byId("list").classList.toggle("named", !areAlike);
  panel.scrollTop = 0;
}

function follow() {
  if (!location.hash.startsWith(PREFIX)) {
    panel.close();
    opener?.focus({ preventScroll: true });
    opener = undefined;
    return;
  }
  data ??= load();
  chosen = new URLSearchParams(location.hash.slice(PREFIX.length));
  byId("search").value = "";
  listRows();
  if (!panel.open) panel.showModal();
  byId("chosen").focus();
}

// A page that was opened at some rows has no earlier address to go back to.
function leave(event) {
  event.preventDefault();
  if (opener) return history.back();
  history.replaceState(null, "", "#");
  follow();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest(`a[href^="${PREFIX}"]`);
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  opener = link;
  history.pushState(null, "", link.hash);
  follow();
});
form.addEventListener("change", ({ target: { name, value } }) => {
  if (value) chosen.set(name, value);
  else chosen.delete(name);
  chosen.delete("row");
  if (name === "topic" || name === "sentiment") for (const key of ["reason", "unfamiliar"]) chosen.delete(key);
  if (chosen.get("topic") === NO_TOPIC) chosen.set("unfamiliar", true);
  history.replaceState(null, "", PREFIX + chosen);
  listRows();
});
byId("close").addEventListener("click", leave);
panel.addEventListener("cancel", leave);
panel.addEventListener("mousedown", (event) => event.clientX < panel.getBoundingClientRect().left && leave(event));
addEventListener("hashchange", follow);

// A chart is one stop for the Tab key, and the arrows move along its periods.
document.addEventListener("keydown", ({ target, key }) => {
  const step = { ArrowLeft: target.previousElementSibling, ArrowRight: target.nextElementSibling }[key];
  if (target.matches(".period") && step?.matches(".period")) step.focus();
});
follow();
