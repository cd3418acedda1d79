// Correct words and turns, with a pointer or the keyboard.

import { jumpTo, playOrPause } from "./player.js";
import { element } from "./status.js";
import { correct, isDoubtful, split } from "./turns.js";
import { marker, redraw, relabel, spanOf, wordAt } from "./words.js";

const markSelected = marker("selected");
let result = null;
let onChange = null;
let selected = null; // A turn, and a place among its words.

export function edit(newResult, newOnChange) {
  result = newResult;
  onChange = newOnChange;
  element("keys").hidden = !result;
  select(null);
}

export function showControls() {
  element("editor").hidden = !selected;
  if (!selected) return;
  element("word").value = selected.turn.words[selected.place].written;
  element("turn-speaker").replaceChildren(...result.speakers.map((name, number) => new Option(name, number)));
  element("turn-speaker").value = selected.turn.speaker;
  element("turn-row").hidden = !result.speakers.length;
  element("split").disabled = selected.place === 0;
}

function select(word) {
  selected = word;
  markSelected(word && spanOf(word));
  showControls();
}

function goTo(word) {
  if (!word) return;
  select(word);
  spanOf(word).scrollIntoView({ block: "nearest" });
  jumpTo(word.turn.words[word.place]);
}

function turnBeside(step) {
  const turn = result.turns[selected ? result.turns.indexOf(selected.turn) + step : 0];
  return turn && { turn, place: 0 };
}

function wordBeside(step) {
  if (selected?.turn.words[selected.place + step]) return { ...selected, place: selected.place + step };
  const other = turnBeside(step);
  return other && selected && step < 0 ? { ...other, place: other.turn.words.length - 1 } : other;
}

function nextDoubtful() {
  for (const turn of result.turns.slice(selected ? result.turns.indexOf(selected.turn) : 0)) {
    const after = turn === selected?.turn ? selected.place : -1;
    const place = turn.words.findIndex((word, at) => at > after && isDoubtful(word));
    if (place >= 0) return { turn, place };
  }
  return null;
}

function applyCorrection() {
  const { turn, place } = selected;
  const neighbour = turnBeside(1) ?? turnBeside(-1) ?? null;
  correct(turn, place, element("word").value);
  redraw([turn], result.speakers);
  if (!turn.words.length) result.turns.splice(result.turns.indexOf(turn), 1);
  select(turn.words.length ? { turn, place: Math.min(place, turn.words.length - 1) } : neighbour);
  onChange();
}

function isWordChanged() {
  return selected && element("word").value !== selected.turn.words[selected.place].written.replaceAll("\n", "");
}

function startTurn() {
  if (!selected?.place) return;
  const later = split(result.turns, selected.turn, selected.place);
  redraw([selected.turn, later], result.speakers);
  select({ turn: later, place: 0 });
  onChange();
}

function giveTurnTo(speaker) {
  if (!selected || !(speaker in result.speakers)) return;
  selected.turn.speaker = speaker;
  relabel({ turns: [selected.turn], speakers: result.speakers });
  showControls();
  onChange();
}

function startCorrecting() {
  element("word").focus();
  element("word").select();
}

const KEYS = {
  ArrowRight: () => goTo(wordBeside(1)),
  ArrowLeft: () => goTo(wordBeside(-1)),
  ArrowDown: () => goTo(turnBeside(1)),
  ArrowUp: () => goTo(turnBeside(-1)),
  " ": playOrPause,
  Enter: startCorrecting,
  n: () => goTo(nextDoubtful()),
  t: startTurn,
  ...Object.fromEntries([...Array(9).keys()].map((speaker) => [speaker + 1, () => giveTurnTo(speaker)])),
};

element("transcript").onkeydown = (event) => {
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!result || !action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};
element("transcript").onpointerdown = (event) => {
  const word = result && wordAt(event.target);
  if (!word || !isWordChanged()) return;
  // The correction is about to redraw what was pressed, so no click will follow.
  const pressed = word.turn.words[word.place];
  applyCorrection();
  if (word.turn.words.includes(pressed)) goTo({ turn: word.turn, place: word.turn.words.indexOf(pressed) });
};
element("transcript").onclick = (event) => result && goTo(wordAt(event.target));
element("editor").onsubmit = (event) => {
  event.preventDefault();
  if (isWordChanged() || isDoubtful(selected.turn.words[selected.place])) applyCorrection();
  element("transcript").focus();
};
element("word").onblur = () => isWordChanged() && applyCorrection();
element("word").onkeydown = (event) => {
  if (event.key !== "Escape") return;
  showControls();
  element("transcript").focus();
};
element("turn-speaker").onchange = (event) => giveTurnTo(Number(event.target.value));
element("split").onclick = startTurn;
element("next-doubt").onclick = () => goTo(nextDoubtful());
