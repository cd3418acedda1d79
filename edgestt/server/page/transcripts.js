// The transcript on the screen, and the others. Only the Delete button removes one.
// Whatever comes from a recording or its name goes into the page through textContent alone.

import { edit } from "./editor.js";
import { differFromChosen } from "./options.js";
import { load } from "./player.js";
import { save } from "./saving.js";
import { sentence } from "./server.js";
import { showNames } from "./speakers.js";
import { addError, element, showText, withText } from "./status.js";
import * as store from "./store.js";
import { drawAll } from "./words.js";

const NEAR_THE_END_PIXELS = 48;

let all = [];
let shown = null;
let isAnyUnkept = false;
const recordings = new WeakMap();

// It replaces nothing on the screen until it has text. `partial` holds the grey words, which may still change.
// A finished recording's also has its `options`, and a `result` to correct, which outdates the `formats`.
export function newTranscript(name) {
  return { id: Date.now() + Math.random(), name, text: "", partial: "", speed: "", warnings: [], formats: {} };
}

export function update(transcript, changes) {
  if (Object.entries(changes).every(([name, value]) => transcript[name] === value)) return;
  Object.assign(transcript, changes);
  if (!all.includes(transcript)) {
    if (!(transcript.text || transcript.partial)) return;
    all.push(transcript);
    show(transcript);
  } else if (transcript === shown) {
    showContent();
  }
  store.keep(transcript).catch(cannotKeep);
}

export function addRecording(transcript, file) {
  recordings.set(transcript, file);
  store.keepRecording(transcript, file).catch(() => {
    addError(`This browser cannot keep ${file.name}, so it will play only until the page is left.`);
  });
}

export const shownRecording = () => recordings.get(shown);

export function offerToRunAgain() {
  element("again").hidden = !(shownRecording() && differFromChosen(shown.options));
}

function cannotKeep() {
  isAnyUnkept = true;
  addError("This browser does not let the page keep transcripts. Save yours before you leave.");
}

function show(transcript) {
  shown = transcript;
  const others = all.filter((each) => each !== shown).reverse();
  element("earlier").hidden = !others.length;
  element("earlier-list").replaceChildren(
    ...others.map((each) => {
      const button = withText("button", `${each.name}, ${new Date(each.id).toLocaleString()}`);
      button.onclick = () => show(each);
      return button;
    }),
  );
  showContent();
}

function showContent() {
  const { name, text, partial, speed, warnings, formats, result } = shown ?? newTranscript("");
  const box = element("transcript");
  const isAtTheEnd = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_THE_END_PIXELS;
  const wasInView = box.getBoundingClientRect().bottom < innerHeight + NEAR_THE_END_PIXELS;
  const isFirstText = !box.textContent.trim();
  showText("name", name);
  showWords(shown, text);
  element("partial").textContent = partial;
  element("speed").textContent = speed;
  element("warnings").replaceChildren(...warnings.map((each) => withText("li", sentence(each))));
  element("warnings").hidden = !warnings.length;
  element("save").hidden = !shown;
  for (const button of element("save").querySelectorAll("[data-format]")) {
    button.hidden = !(result || button.dataset.format === "text" || button.dataset.format in formats);
  }
  if (result) {
    box.scrollTop = 0;
  } else if (isAtTheEnd && !formats.text) { // Follow growing text, unless the reader has scrolled away.
    box.scrollTop = box.scrollHeight;
    if (wasInView || isFirstText) box.scrollIntoView({ block: "nearest" });
  }
}

async function showWords(transcript, text) {
  const result = transcript?.result ?? null;
  const corrected = () => store.keep(Object.assign(transcript, { formats: {} })).catch(cannotKeep);
  if (result) drawAll(result);
  else element("text").textContent = text;
  edit(result, corrected);
  showNames(result, corrected);
  load(null, []);
  element("again").hidden = true;
  if (!result) return;
  if (!recordings.has(transcript)) recordings.set(transcript, await store.recordingOf(transcript).catch(() => null));
  if (transcript !== shown) return;
  load(recordings.get(transcript), result.turns);
  offerToRunAgain();
}

function deleteShown() {
  if (!confirm(`Delete the transcript of ${shown.name}?`)) return;
  store.forget(shown).catch(cannotKeep);
  all = all.filter((each) => each !== shown);
  show(all.at(-1) ?? null);
}

export async function restore() {
  all = [...(await store.oldestFirst().catch(() => [])), ...all];
  show(all.at(-1) ?? null);
}

element("save").onclick = (event) => {
  if (event.target.dataset.format) save(shown, event.target.dataset).catch((error) => addError(error.message));
};
element("delete").onclick = deleteShown;
addEventListener("beforeunload", (event) => isAnyUnkept && event.preventDefault());
