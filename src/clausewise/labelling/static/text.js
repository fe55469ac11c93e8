// A text with its clauses and marks. Offsets count code points, as the server's do.

import { html, number, useLayoutEffect, useRef, useState } from "./ui.js";

const SHOWN_AT_FIRST = 20000;
const overlap = (one, other) => one[0] < other[1] && other[0] < one[1];

/** The marks without those that touch the span or, if none does, with it. */
export function toggled(marks, span) {
  const others = marks.filter((mark) => !overlap(mark, span));
  return others.length < marks.length ? others : [...marks, span];
}

function withDragged(marks, span) {
  const touched = [span, ...marks.filter((mark) => overlap(mark, span))];
  const joined = [Math.min(...touched.map((each) => each[0])), Math.max(...touched.map((each) => each[1]))];
  return [...marks.filter((mark) => !touched.includes(mark)), joined];
}

/** The whole words that are selected within the element, if any. */
function selected(element, text) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(element)) return null;
  const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
  const offset = (node, within, otherwise) => {
    if (!element.contains(node)) return otherwise;
    const before = new Range();
    before.setStart(element, 0);
    before.setEnd(node, within);
    return before.toString().length;
  };
  const [from, to] = [offset(startContainer, startOffset, 0), offset(endContainer, endOffset, text.length)];
  const start = to - text.slice(from, to).trimStart().length;
  const end = from + text.slice(from, to).trimEnd().length;
  if (start >= end) return null;
  const words = new Intl.Segmenter(undefined, { granularity: "word" }).segment(text);
  const last = words.containing(end - 1);
  return [words.containing(start).index, last.index + last.segment.length].map(
    (edge) => [...text.slice(0, edge)].length,
  );
}

export function MarkedText({ card, marks, setMarks, evidence, cursor }) {
  const [whole, setWhole] = useState(false);
  const element = useRef();
  const letters = [...card.text];
  const length = whole ? letters.length : Math.min(letters.length, SHOWN_AT_FIRST);
  const edges = [...card.clauses, ...marks, evidence ?? []].flatMap((span) => span.slice(0, 2));
  const cuts = [...new Set([0, length, ...edges.filter((edge) => edge < length)])].sort((one, other) => one - other);

  // Only the box scrolls, so that the classes stay where they are.
  useLayoutEffect(() => {
    const box = element.current;
    const target = box.querySelector(cursor === null ? ".evidence" : ".cursor");
    if (!target) return;
    const top = target.offsetTop - box.scrollTop;
    if (top < 0 || top + target.offsetHeight > box.clientHeight)
      box.scrollTop = target.offsetTop - box.clientHeight / 3;
  }, [cursor, String(evidence)]);

  function onMouseUp(event) {
    if (event.button) return;
    const dragged = selected(element.current, letters.slice(0, length).join(""));
    const place = Number(event.target.dataset?.start);
    const clicked = [...marks, ...card.clauses].find((span) => overlap(span, [place, place + 1]));
    if (dragged) setMarks(withDragged(marks, dragged));
    else if (clicked) setMarks(toggled(marks, clicked));
    getSelection().removeAllRanges();
  }
  // A drag that begins in the text may end anywhere.
  const onMouseDown = () => addEventListener("mouseup", onMouseUp, { once: true });

  const pieces = cuts.slice(1).map((end, place) => {
    const piece = [cuts[place], end];
    const kinds = {
      clause: card.clauses.some((span) => overlap(span, piece)),
      cursor: cursor !== null && overlap(card.clauses[cursor] ?? [], piece),
      evidence: evidence && overlap(evidence, piece),
      marked: marks.some((span) => overlap(span, piece)),
    };
    const names = Object.keys(kinds).filter((kind) => kinds[kind]);
    const [tag, words] = [kinds.marked ? "mark" : "span", letters.slice(...piece).join("")];
    return html`<${tag} class=${names.join(" ")} data-start=${piece[0]}>${words}<//>`;
  });
  const more = letters.length - length;
  return html`
    <div class="text ${letters.length > 600 ? "long" : ""}" id="text" dir="auto" ref=${element}
      onMouseDown=${onMouseDown}>${pieces}</div>
    ${more > 0 && html`<button class="quiet" onClick=${() => setWhole(true)}>${number(more)} more characters</button>`}`;
}
