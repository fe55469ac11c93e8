// Marks that wait for their text's label. The browser keeps their offsets, and none of the text.

const place = (state, card) => `marks ${state.project} ${card.id} ${card.seen}`;

export const draftOf = (state, card) => JSON.parse(localStorage.getItem(place(state, card)));

export function keepDraft(state, card, marks) {
  if (marks) localStorage.setItem(place(state, card), JSON.stringify(marks));
  else localStorage.removeItem(place(state, card));
}
