// The controls. One piece of work runs at a time, and recordings wait for their turn.

import { caption } from "./captions.js";
import { chosenOptions, offerLanguages } from "./options.js";
import { transcribe } from "./recording.js";
import { LOST } from "./server.js";
import { addError, clearErrors, element, showText } from "./status.js";
import { offerToRunAgain, restore, shownRecording } from "./transcripts.js";

const waiting = [];
let stopper = null; // While there is work, this stops it.

function showControls() {
  element("listen").disabled = Boolean(stopper) || !navigator.mediaDevices;
  element("stop").disabled = !stopper || stopper.signal.aborted;
  showText("waiting", waiting.length ? `Waiting: ${waiting.map(({ file }) => file.name).join(", ")}` : "");
}

async function run(work) {
  stopper = new AbortController();
  showControls();
  try {
    await work(stopper.signal);
  } finally {
    stopper = null;
    runNext();
  }
}

function runNext() {
  if (!stopper && waiting.length) {
    const { file, options } = waiting.shift();
    run((stopped) => transcribe(file, options, stopped));
  }
  showControls();
}

function addRecordings(files) {
  if (!stopper) clearErrors();
  waiting.push(...[...files].map((file) => ({ file, options: chosenOptions() })));
  runNext();
}

async function describeServer() {
  const { needs_key: needsKey, languages } = await (await fetch("health")).json();
  element("key-row").hidden = !needsKey;
  offerLanguages(languages);
}

element("file").onchange = (event) => {
  addRecordings(event.target.files);
  event.target.value = "";
};
element("options").oninput = offerToRunAgain;
element("again").onclick = () => {
  element("again").hidden = true;
  addRecordings([shownRecording()]);
};
document.ondragover = (event) => {
  event.preventDefault();
  element("drop").classList.add("over");
};
document.ondragleave = () => element("drop").classList.remove("over");
document.ondrop = (event) => {
  event.preventDefault();
  element("drop").classList.remove("over");
  addRecordings(event.dataTransfer.files);
};
element("stop").onclick = (event) => {
  if (event.detail > 1) return; // The second click of two would stop the next recording.
  stopper?.abort();
  showControls();
};
element("listen").onclick = () => {
  clearErrors();
  run(caption);
};

if (!navigator.mediaDevices) {
  const reason = "Live captions need the microphone, which browsers give only to pages from localhost or over HTTPS.";
  showText("no-microphone", reason);
}
showControls();
await Promise.all([restore(), describeServer().catch(() => addError(LOST))]);
