// The words on the screen: a paragraph for each turn, and a span for each word. Text goes in through textContent alone.

import { element, withText } from "./status.js";
import { isDoubtful } from "./turns.js";

const UNSPACED = /^[\u3040-\u30ff\u3400-\u9fff]/;

const paragraphs = new WeakMap();
const turnsOfParagraphs = new WeakMap();

function clock(seconds) {
  const padded = (number) => String(Math.floor(number)).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${padded((seconds / 60) % 60)}:${padded(seconds % 60)}`;
}

function paragraphOf(turn, speakers) {
  const paragraph = document.createElement("p");
  paragraph.dataset.time = clock(turn.words[0].start);
  paragraph.append(withText("b", labelOf(turn, speakers)));
  turn.words.forEach((word, place) => {
    const span = withText("span", word.written);
    if (isDoubtful(word)) span.className = "doubtful";
    paragraph.append(...(place && !UNSPACED.test(word.written) ? [" ", span] : [span]));
  });
  paragraph.append(" ");
  paragraphs.set(turn, paragraph);
  turnsOfParagraphs.set(paragraph, turn);
  return paragraph;
}

const labelOf = (turn, speakers) => (turn.speaker in speakers ? `${speakers[turn.speaker]}: ` : "");

export function drawAll({ turns, speakers }) {
  element("text").replaceChildren(...turns.map((turn) => paragraphOf(turn, speakers)));
}

// These turns take the place of the first one's paragraph. One with no words has none.
export function redraw(turns, speakers) {
  const old = paragraphs.get(turns[0]);
  old.replaceWith(...turns.filter((turn) => turn.words.length).map((turn) => paragraphOf(turn, speakers)));
}

export function relabel({ turns, speakers }) {
  for (const turn of turns) paragraphs.get(turn).firstChild.textContent = labelOf(turn, speakers);
}

export const spanOf = ({ turn, place }) => paragraphs.get(turn).children[place + 1];

// The word that an element shows. For a speaker's name, it is the turn's first.
export function wordAt(target) {
  const turn = turnsOfParagraphs.get(target.parentElement);
  return turn && { turn, place: Math.max(0, [...target.parentElement.children].indexOf(target) - 1) };
}

// At most one word has each such mark.
export function marker(className) {
  let marked = null;
  return (span) => {
    if (span === marked) return false;
    marked?.classList.remove(className);
    span?.classList.add(className);
    marked = span;
    return true;
  };
}
