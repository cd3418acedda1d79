// The transcript on the screen, and the others. Only the Delete button removes one.
// Whatever comes from a recording or its name goes into the page through textContent alone.

import { sentence } from "./server.js";
import { addError, element, showText } from "./status.js";
import * as store from "./store.js";

const NEAR_THE_END_PIXELS = 48;

let all = [];
let shown = null;
let isAnyUnkept = false;

// It replaces nothing on the screen until it has text. `partial` holds the grey words, which may still change.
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
  }
  if (transcript === shown) showContent();
  store.keep(transcript).catch(cannotKeep);
}

function cannotKeep() {
  isAnyUnkept = true;
  addError("This browser does not let the page keep transcripts. Save yours before you leave.");
}

function withText(tag, textContent) {
  return Object.assign(document.createElement(tag), { textContent });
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
  const { name, text, partial, speed, warnings, formats } = shown ?? newTranscript("");
  const box = element("transcript");
  const isAtTheEnd = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_THE_END_PIXELS;
  const wasInView = box.getBoundingClientRect().bottom < innerHeight + NEAR_THE_END_PIXELS;
  const isFirstText = !box.textContent.trim();
  showText("name", name);
  element("text").textContent = text;
  element("partial").textContent = partial;
  element("speed").textContent = speed;
  element("warnings").replaceChildren(...warnings.map((each) => withText("li", sentence(each))));
  element("warnings").hidden = !warnings.length;
  element("save").hidden = !shown;
  for (const button of element("save").querySelectorAll("[data-format]")) {
    button.hidden = button.dataset.format !== "text" && !(button.dataset.format in formats);
  }
  if (isAtTheEnd && !formats.text) { // Follow growing text, unless the reader has scrolled away.
    box.scrollTop = box.scrollHeight;
    if (wasInView || isFirstText) box.scrollIntoView({ block: "nearest" });
  }
}

function save({ format, suffix }) {
  const contents = shown.formats[format] ?? `${`${shown.text}${shown.partial}`.trim()}\n`;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  link.download = `${shown.name.replace(/\.[^.]*$/, "") || "transcript"}.${suffix}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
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

element("save").onclick = (event) => event.target.dataset.format && save(event.target.dataset);
element("delete").onclick = deleteShown;
addEventListener("beforeunload", (event) => isAnyUnkept && event.preventDefault());
