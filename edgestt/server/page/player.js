// Play the recording, and mark the word that is being said.

import { element, showText } from "./status.js";
import { marker, spanOf } from "./words.js";

const LEAD_SECONDS = 0.1; // A word's sound begins a little before its time.
const LINGER_SECONDS = 0.5;

const player = element("player");
const markPlaying = marker("playing");
let turns = [];
let nextSeek = null;

export function load(recording, newTurns) {
  turns = newTurns;
  nextSeek = null;
  URL.revokeObjectURL(player.src);
  player.removeAttribute("src");
  if (recording) player.src = URL.createObjectURL(recording);
  player.load();
  player.hidden = !recording;
  showText("no-sound", "");
}

export function jumpTo(word) {
  nextSeek = player.hidden ? null : Math.max(0, word.start - LEAD_SECONDS);
  if (!player.seeking) seek();
}

// One at a time: Chromium may never finish a seek that interrupts another.
function seek() {
  if (nextSeek !== null) player.currentTime = nextSeek;
  nextSeek = null;
}

export function playOrPause() {
  if (player.paused) player.play().catch(() => {}); // The player's own error event says why.
  else player.pause();
}

function markWord() {
  const now = player.currentTime + LEAD_SECONDS + 0.01;
  const turn = turns.findLast((each) => each.words[0].start <= now);
  const place = turn?.words.findLastIndex((word) => word.start <= now);
  const span = turn && now < turn.words[place].end + LINGER_SECONDS ? spanOf({ turn, place }) : null;
  if (markPlaying(span) && span && !player.paused) keepInView(span);
}

// Only the box scrolls, so that the controls stay where they are.
function keepInView(span) {
  const box = element("transcript");
  const top = span.getBoundingClientRect().top - box.getBoundingClientRect().top;
  if (top < 0 || top > box.clientHeight - 2 * span.offsetHeight) box.scrollTop += top - box.clientHeight / 3;
}

function follow() {
  markWord();
  if (!player.paused) requestAnimationFrame(follow);
}

player.onplay = follow;
player.onseeked = () => {
  seek();
  markWord();
};
player.onerror = () => {
  player.hidden = true;
  showText("no-sound", "This browser cannot play the recording. The text can still be corrected.");
};
