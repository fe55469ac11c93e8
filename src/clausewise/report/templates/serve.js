"use strict";
// The form is sent from here, so that Back and Forward show earlier answers and never ask to send it again.
const form = document.querySelector("form");
const answer = document.getElementById("answer");
const button = form.querySelector("button");
const { text, unit } = form.elements;
const cells = [...form.querySelectorAll(".cell")];

function warn(message) {
  const warning = Object.assign(document.createElement("p"), { className: "warning", textContent: message });
  warning.setAttribute("role", "alert");
  answer.replaceChildren(warning);
}

function show(state) {
  text.value = state?.text ?? "";
  unit.value = state?.unit ?? unit.options[0].value;
  for (const [place, cell] of cells.entries()) cell.value = state?.cells[place] ?? "";
  answer.innerHTML = state?.html ?? ""; // The server has escaped the text in it.
}

async function ask() {
  const body = new URLSearchParams(new FormData(form));
  const [size, most] = [body.toString().length, Number(form.dataset.mostBytes)];
  if (size > most) {
    const [sent, limit] = [size, most].map((bytes) => bytes.toLocaleString("en"));
    return warn(`This text takes ${sent} bytes to send, and the server accepts ${limit}. Shorten or split it.`);
  }
  const asked = { text: text.value, unit: unit.value, cells: cells.map((cell) => cell.value) };
  const response = await fetch(location.pathname, { method: "POST", body });
  const content = await response.text();
  const found = new DOMParser().parseFromString(content, "text/html").getElementById("answer");
  if (!found) return warn(`The server refused the text, with the status ${response.status}. Try again.`);
  answer.innerHTML = found.innerHTML;
  if (response.ok) history.pushState({ ...asked, html: found.innerHTML }, "");
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = true;
  await ask().catch(() => warn("The server does not answer. Check that it still runs, and try again."));
  button.disabled = false;
});
addEventListener("popstate", (event) => show(event.state));
if (history.state) show(history.state);
