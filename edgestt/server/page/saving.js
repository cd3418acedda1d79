// Save a transcript as a file. The server writes the formats, so after a correction it is asked again.

import { LOST, checkAccess, keyHeaders, refusalOf } from "./server.js";
import { toSaved } from "./turns.js";

async function formatsOf(result) {
  await checkAccess(new AbortController().signal);
  const body = new FormData();
  body.append("file", new Blob([JSON.stringify(toSaved(result))]), "result.json");
  const request = fetch("page/write", { method: "POST", headers: keyHeaders(), body });
  const response = await request.catch(() => Promise.reject(new Error(LOST)));
  if (!response.ok) throw await refusalOf(response);
  return response.json();
}

export async function save({ name, text, partial, formats, result }, { format, suffix }) {
  const written = result && !(format in formats) ? await formatsOf(result) : formats;
  const contents = written[format] ?? `${`${text}${partial}`.trim()}\n`;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  link.download = `${name.replace(/\.[^.]*$/, "") || "transcript"}.${suffix}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
