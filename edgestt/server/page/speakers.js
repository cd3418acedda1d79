// The speakers' names.

import { showControls } from "./editor.js";
import { element } from "./status.js";
import { relabel } from "./words.js";

export function showNames(result, onChange) {
  element("names-row").hidden = !result;
  if (!result) return;

  function changed() {
    relabel(result);
    showControls();
    onChange();
  }

  function field(name, number) {
    const input = Object.assign(document.createElement("input"), { value: name, maxLength: 80, dir: "auto" });
    input.ariaLabel = `Name of speaker ${number + 1}`;
    input.oninput = () => {
      result.speakers[number] = input.value.replace(/[\s\p{Cc}]+/gu, " ").trim() || `Speaker ${number + 1}`;
      changed();
    };
    return input;
  }

  element("names").replaceChildren(...result.speakers.map(field));
  element("add-speaker").onclick = () => {
    if (!result.speakers.length) for (const turn of result.turns) turn.speaker = 0;
    result.speakers.push(`Speaker ${result.speakers.length + 1}`);
    showNames(result, onChange);
    changed();
    element("names").lastChild.focus();
  };
}
