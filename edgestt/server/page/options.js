// The options for a recording.

import { element, showText } from "./status.js";

const IDS = ["speakers", "language", "track", "keywords"];
const languageNames = new Intl.DisplayNames("en", { type: "language" });

export const chosenOptions = () => Object.fromEntries(IDS.map((id) => [id, element(id).value.trim()]));

export const differFromChosen = (options) => IDS.some((id) => options[id] !== chosenOptions()[id]);

export function formFields({ keywords, ...others }) {
  const names = keywords.split(/[,;\uff0c\u3001]/).map((name) => name.trim());
  return [...Object.entries(others), ...names.filter(Boolean).map((name) => ["keywords[]", name])];
}

export function offerLanguages(codes) {
  if (codes.length === 1) showText("language-note", `This server's model knows only ${languageNames.of(codes[0])}.`);
  const options = codes.map((code) => new Option(languageNames.of(code), code));
  element("language").append(...options.sort((one, other) => one.text.localeCompare(other.text)));
  element("language-row").hidden = codes.length < 2;
}
