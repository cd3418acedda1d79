// Send one recording, and follow the server's events.

import { formFields } from "./options.js";
import { LOST, Watchdog, checkAccess, keyHeaders, refusal, sentence } from "./server.js";
import { addError, showProgress, showStatus } from "./status.js";
import { addRecording, newTranscript, update } from "./transcripts.js";
import { fromSaved } from "./turns.js";

const UNFINISHED = "this is only the start of the recording, since the work did not finish";

export async function transcribe(file, options, stopped) {
  showProgress(`Sending ${file.name}`);
  const transcript = newTranscript(file.name);
  try {
    await checkAccess(stopped);
    const done = await upload(file, [...formFields(options), ["name", file.name]], stopped, (event) => {
      showProgress(`Transcribing ${file.name}`, event.seconds, event.total_seconds);
      const text = event.text ? `${transcript.text}${event.text} ` : transcript.text;
      update(transcript, { text, warnings: event.warnings });
    });
    const text = done.formats.text.trim();
    const result = fromSaved(JSON.parse(done.formats.json));
    if (text) addRecording(transcript, file);
    update(transcript, { text, result, options, formats: done.formats, speed: done.speed, warnings: done.warnings });
    showStatus(text ? file.name : `No speech was found in ${file.name}`);
    for (const warning of text ? [] : done.warnings) addError(`${file.name}: ${sentence(warning)}`);
  } catch (error) {
    update(transcript, { warnings: [...transcript.warnings, UNFINISHED] });
    showStatus(stopped.aborted ? `Stopped before the end of ${file.name}` : "");
    if (!stopped.aborted) addError(`${file.name}: ${error.message}`);
  }
}

function upload(file, fields, stopped, onProgress) {
  const request = new XMLHttpRequest(); // Unlike fetch, it tells how far an upload has come.
  const watchdog = new Watchdog(() => request.abort());
  return new Promise((resolve, reject) => {
    let charactersRead = 0;
    const readEvents = () => {
      watchdog.reset();
      const stop = request.responseText.lastIndexOf("\n\n");
      if (request.status !== 200 || stop < charactersRead) return;
      for (const line of request.responseText.slice(charactersRead, stop).split("\n\n")) {
        const event = JSON.parse(line.slice("data: ".length));
        if (event.type === "progress") onProgress(event);
        else if (event.type === "done") resolve(event);
        else if (event.type === "error") reject(new Error(sentence(event.error.message)));
      }
      charactersRead = stop + 2;
    };
    request.upload.onprogress = (sent) => {
      watchdog.reset();
      showProgress(`Sending ${file.name}`, sent.loaded, sent.total);
    };
    request.upload.onload = () => showProgress(`Transcribing ${file.name}`);
    request.onprogress = request.onload = readEvents;
    request.onloadend = () => {
      watchdog.cancel();
      const isJson = request.getResponseHeader("Content-Type")?.startsWith("application/json");
      const error = isJson ? JSON.parse(request.responseText).error : null;
      reject(new Error(request.status > 200 ? refusal(request.status, error) : LOST));
    };
    stopped.onabort = () => request.abort();

    const form = new FormData();
    for (const [name, value] of fields) form.append(name, value);
    form.append("file", file, "recording");
    request.open("POST", "page/transcribe");
    for (const [name, value] of Object.entries(keyHeaders())) request.setRequestHeader(name, value);
    request.send(form);
  });
}
