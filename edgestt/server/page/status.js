// What the page says of the work in hand.

export const element = (id) => document.getElementById(id);

export const withText = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

export function showText(id, text) {
  element(id).textContent = text;
  element(id).hidden = !text;
}

export function showStatus(text) {
  element("status").textContent = text;
  element("progress").hidden = true;
}

export function showProgress(text, done, total) {
  element("status").textContent = text;
  element("progress").hidden = false;
  if (total) element("progress").value = done / total;
  else element("progress").removeAttribute("value");
}

export function addError(message) {
  const earlier = element("error").textContent;
  if (!earlier.includes(message)) showText("error", earlier ? `${earlier}\n${message}` : message);
}

export const clearErrors = () => showText("error", "");
