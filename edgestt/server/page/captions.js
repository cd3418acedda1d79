// Live captions: the microphone's samples go to the realtime route.

import { LOST, Watchdog, checkAccess, key, sentence } from "./server.js";
import { addError, showStatus } from "./status.js";
import { newTranscript, update } from "./transcripts.js";

const MICROPHONE_FAULTS = {
  NotAllowedError: "The browser did not allow the microphone. Allow it for this page, and try again.",
  NotFoundError: "No microphone was found. Plug one in, and try again.",
};

export async function caption(stopped) {
  showStatus("Connecting");
  const transcript = newTranscript("captions");
  let microphone;
  try {
    await checkAccess(stopped);
    microphone = await openMicrophone();
    if (!stopped.aborted) await stream(microphone, transcript, stopped);
  } catch (error) {
    if (microphone || !stopped.aborted) addError(error.message);
  } finally {
    microphone?.close();
    if (transcript.partial) update(transcript, { text: `${transcript.text}${transcript.partial}\n`, partial: "" });
    showStatus("");
  }
}

async function openMicrophone() {
  const context = new AudioContext();
  let tracks = [];
  const close = () => {
    for (const track of tracks) track.stop();
    if (context.state !== "closed") context.close();
  };
  try {
    await context.audioWorklet.addModule("capture.js");
    const media = await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } });
    tracks = media.getTracks();
    const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0 });
    context.createMediaStreamSource(media).connect(capture);
    return { port: capture.port, rate: context.sampleRate, track: tracks[0], close };
  } catch (error) {
    close();
    throw new Error(MICROPHONE_FAULTS[error.name] ?? "The microphone cannot be opened. Another program may have it.");
  }
}

function connect() {
  const address = new URL("v1/realtime?intent=transcription&partials=1", location.href.replace(/^http/, "ws"));
  const hexadecimal = [...key()].map((character) => character.charCodeAt(0).toString(16)).join("");
  return new WebSocket(address, key() ? ["realtime", `edgestt-hex-key.${hexadecimal}`] : ["realtime"]);
}

function follow(event, transcript) {
  if (event.type === "edgestt.partial") {
    update(transcript, { partial: event.text, speed: event.speed });
  } else if (event.type.endsWith("transcription.completed")) {
    const text = event.transcript ? `${transcript.text}${event.transcript}\n` : transcript.text;
    update(transcript, { text, partial: "", warnings: [...transcript.warnings, ...event.edgestt.warnings] });
  }
}

function stream(microphone, transcript, stopped) {
  const socket = connect();
  const send = (event) => socket.send(JSON.stringify(event));
  let watchdog;
  return new Promise((resolve, reject) => {
    const finish = () => {
      microphone.port.onmessage = null;
      microphone.close();
      if (socket.readyState !== WebSocket.OPEN) return resolve();
      showStatus("Finishing");
      send({ type: "input_audio_buffer.commit" });
      send({ type: "input_audio_buffer.clear" }); // Its answer comes after the last words.
    };
    socket.onclose = () => reject(new Error(LOST));
    watchdog = new Watchdog(socket.onclose);
    stopped.onabort = finish;
    microphone.track.onended = () => {
      addError("The microphone has stopped. Was it unplugged?");
      finish();
    };
    socket.onopen = () => {
      const format = { type: "audio/pcm", rate: microphone.rate };
      send({ type: "session.update", session: { type: "transcription", audio: { input: { format } } } });
      microphone.port.onmessage = ({ data }) =>
        send({ type: "input_audio_buffer.append", audio: btoa(String.fromCharCode(...new Uint8Array(data))) });
      showStatus("Listening");
    };
    socket.onmessage = ({ data }) => {
      watchdog.reset();
      const event = JSON.parse(data);
      follow(event, transcript);
      if (event.type === "input_audio_buffer.cleared") resolve();
      if (event.type === "error" && event.error.code !== "input_audio_buffer_commit_empty") {
        reject(new Error(sentence(event.error.message)));
      }
    };
  }).finally(() => {
    watchdog.cancel();
    microphone.port.onmessage = socket.onmessage = stopped.onabort = null;
    socket.close();
  });
}
