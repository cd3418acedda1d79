// Whatever comes from a recording or its name goes into the page through textContent alone.

const element = (id) => document.getElementById(id);
const key = () => element("key").value.trim();

let saved = { name: "", formats: {} };
let stopWork = null; // While there is work, this stops it.

function begin(status, stop) {
  for (const id of ["text", "partial", "speed"]) element(id).textContent = "";
  element("status").textContent = status;
  element("error").hidden = element("save").hidden = true;
  setWork(stop);
}

function setWork(stop) {
  stopWork = stop;
  element("stop").hidden = !stop;
  element("listen").hidden = element("file").disabled = Boolean(stop);
  if (!stop) element("progress").hidden = true;
}

function fail(message) {
  element("status").textContent = "";
  element("error").textContent = message;
  element("error").hidden = false;
  setWork(null);
}

function offerToSave(name, formats) {
  saved = { name, formats };
  for (const button of element("save").querySelectorAll("button")) button.hidden = !(button.dataset.format in formats);
  element("save").hidden = false;
}

function save({ format, suffix }) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([saved.formats[format]], { type: "application/octet-stream" }));
  link.download = `${saved.name}.${suffix}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function showProgress(status, done, total) {
  element("status").textContent = status;
  element("progress").hidden = false;
  if (total) element("progress").value = done / total;
  else element("progress").removeAttribute("value");
}

// Recordings

function followFile(event, file) {
  if (event.type === "progress") {
    showProgress(`Transcribing ${file.name}`, event.seconds, event.total_seconds);
    if (event.text) element("text").append(`${event.text} `);
  } else if (event.type === "done") {
    const text = event.formats.text.trim();
    element("status").textContent = text ? file.name : `${file.name} holds no speech`;
    element("text").textContent = text;
    element("speed").textContent = event.speed;
    offerToSave(file.name.replace(/\.[^.]*$/, "") || "transcript", event.formats);
    setWork(null);
  } else {
    fail(`${file.name}: ${event.error.message}`);
  }
}

function transcribe(file) {
  if (!file || stopWork) return;
  const request = new XMLHttpRequest(); // Unlike fetch, it tells how far an upload has come.
  let eventsRead = 0;
  const readEvents = () => {
    if (request.status !== 200) return;
    const events = request.responseText.split("\n\n").slice(eventsRead, -1);
    eventsRead += events.length;
    for (const event of events) followFile(JSON.parse(event.slice("data: ".length)), file);
  };
  request.upload.onprogress = (sent) => showProgress(`Sending ${file.name}`, sent.loaded, sent.total);
  request.upload.onload = () => showProgress(`Transcribing ${file.name}`);
  request.onprogress = readEvents;
  request.onload = () => {
    readEvents();
    const isOurs = request.getResponseHeader("Content-Type")?.startsWith("application/json");
    if (isOurs) followFile(JSON.parse(request.responseText), file);
    else if (stopWork) fail(`${file.name}: the server stopped answering (status ${request.status}).`);
  };
  request.onerror = () => fail(`${file.name}: the connection broke. The server may be away, or the file too large.`);
  request.onabort = () => {
    element("status").textContent = `Stopped before the end of ${file.name}`;
    setWork(null);
  };

  const form = new FormData();
  form.append("speakers", element("speakers").value);
  form.append("file", file, "recording");
  request.open("POST", "page/transcribe");
  try {
    if (key()) request.setRequestHeader("Authorization", `Bearer ${key()}`);
  } catch {
    return fail("The key has a character that no key can have.");
  }
  begin(`Sending ${file.name}`, () => request.abort());
  request.send(form);
}

// Live captions

function followCaptions(event) {
  if (event.type === "edgestt.partial") {
    element("partial").textContent = event.text;
    element("speed").textContent = event.speed;
  } else if (event.type.endsWith("transcription.completed")) {
    element("partial").textContent = "";
    if (event.transcript) element("text").append(`${event.transcript}\n`);
  } else if (event.type === "error" && event.error.code !== "input_audio_buffer_commit_empty") {
    fail(event.error.message);
  }
}

async function listen() {
  const address = new URL("v1/realtime?intent=transcription&partials=1", location.href.replace(/^http/, "ws"));
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } });
  const context = new AudioContext();
  const release = () => {
    for (const track of microphone.getTracks()) track.stop();
    if (context.state !== "closed") context.close();
  };
  let socket;
  try {
    await context.audioWorklet.addModule("capture.js");
    socket = new WebSocket(address, key() ? ["realtime", `openai-insecure-api-key.${key()}`] : ["realtime"]);
  } catch (error) {
    release();
    throw error;
  }
  const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0 });
  const send = (event) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(event));
  let isEnding = false;

  capture.port.onmessage = ({ data }) => {
    if (!isEnding) send({ type: "input_audio_buffer.append", audio: btoa(String.fromCharCode(...new Uint8Array(data))) });
  };
  socket.onopen = () => {
    const format = { type: "audio/pcm", rate: context.sampleRate };
    send({ type: "session.update", session: { type: "transcription", audio: { input: { format } } } });
    context.createMediaStreamSource(microphone).connect(capture);
  };
  socket.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    followCaptions(event);
    if (event.type === "input_audio_buffer.cleared" || !stopWork) socket.close();
  };
  socket.onclose = () => {
    release();
    if (stopWork && !isEnding) fail("The connection for live captions broke, or was refused. Is the key right?");
    element("status").textContent = "";
    if (element("text").textContent) offerToSave("captions", { text: element("text").textContent });
    setWork(null);
  };
  begin("Listening", () => {
    isEnding = true;
    release();
    send({ type: "input_audio_buffer.commit" });
    send({ type: "input_audio_buffer.clear" }); // Its answer comes after the last words.
    if (socket.readyState !== WebSocket.OPEN) socket.close();
  });
}

// Start

element("file").onchange = (event) => {
  transcribe(event.target.files[0]);
  event.target.value = "";
};
document.ondragover = (event) => {
  event.preventDefault();
  element("drop").classList.add("over");
};
document.ondragleave = () => element("drop").classList.remove("over");
document.ondrop = (event) => {
  event.preventDefault();
  element("drop").classList.remove("over");
  if (event.dataTransfer.files.length > 1 && !stopWork) fail("Drop one recording at a time.");
  else transcribe(event.dataTransfer.files[0]);
};
element("stop").onclick = () => stopWork();
element("listen").onclick = () => listen().catch((error) => fail(`The microphone cannot be used: ${error.message}`));
element("save").onclick = (event) => event.target.dataset.format && save(event.target.dataset);

if (!navigator.mediaDevices) {
  element("listen").disabled = true;
  element("no-microphone").hidden = false;
  element("no-microphone").textContent =
    "Live captions need the microphone, which browsers give only to pages from localhost or over HTTPS.";
}
element("key-row").hidden = !(await (await fetch("health")).json()).needs_key;
