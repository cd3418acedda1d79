// A result as the page edits it: `speakers` are names, and each turn has a speaker's place among those and its words.
// A word that begins a segment has `segment`, the fields of that. Nothing here touches the page.

const LONGEST_TURN_SECONDS = 60;
const DOUBTFUL_CONFIDENCE = 0.5;

export const isDoubtful = (word) => word.confidence < DOUBTFUL_CONFIDENCE;

export function fromSaved({ words, segments, text, written, ...fields }) {
  const speakers = [...new Set(segments.map((segment) => segment.speaker).filter(Boolean))];
  const turns = [];
  let next = 0;
  for (const { text, written, start, end, confidence, speaker: name, ...segment } of segments) {
    const speaker = speakers.indexOf(name);
    if (turns.at(-1)?.speaker !== speaker || end - turns.at(-1).words[0].start > LONGEST_TURN_SECONDS) {
      turns.push({ speaker, words: [] });
    }
    const own = [];
    for (; next < words.length && words[next].end <= end && words[next].speaker === name; next++) {
      const { speaker, ...word } = words[next];
      const last = own.at(-1);
      if (word.written || !last) own.push(word);
      else Object.assign(last, { word: `${last.word} ${word.word}`, end: word.end }); // They are written as one.
    }
    if (own.length) own[0].segment = segment;
    turns.at(-1).words.push(...own);
    if (!turns.at(-1).words.length) turns.pop();
  }
  return { fields, speakers, turns };
}

export function toSaved({ fields, speakers, turns }) {
  const segments = [];
  let latest = {};
  for (const turn of turns) {
    turn.words.forEach(({ segment, ...word }, place) => {
      latest = segment ?? latest;
      if (segment || place === 0) segments.push({ ...latest, speaker: speakers[turn.speaker], words: [] });
      segments.at(-1).words.push(word);
    });
  }
  return { ...fields, segments };
}

// The text may be several words, which share the old one's time, or none.
export function correct(turn, place, text) {
  const old = turn.words[place];
  const texts = text.split(/\s+/).filter(Boolean);
  const timeAt = (count) => Math.round(1000 * (old.start + ((old.end - old.start) * count) / texts.length)) / 1000;
  const words = texts.map((written, count) => ({
    word: written.toLowerCase().replace(/[^\p{L}\p{M}\p{N}']+/gu, " ").trim(),
    written,
    start: timeAt(count),
    end: timeAt(count + 1),
    confidence: 1,
  }));
  turn.words.splice(place, 1, ...words);
  if (old.segment && turn.words[place]) turn.words[place].segment ??= old.segment;
}

export function split(turns, turn, place) {
  const later = { speaker: turn.speaker, words: turn.words.splice(place) };
  turns.splice(turns.indexOf(turn) + 1, 0, later);
  return later;
}
