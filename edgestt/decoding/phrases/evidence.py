"""What speaks for and against the best listed sentence, and when that is enough to act on.

All figures are natural logs. The limits were fitted with benchmarks/commands.py and benchmarks/near_misses.py.
"""

import difflib
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from edgestt.decoding.phrases.candidates import Candidate, differences
from edgestt.decoding.resemblance import similarity
from edgestt.text.normalise import without_accents

# By how much the free text may beat a listed sentence. A short word, such as "on", is seldom misheard by a wide margin.
MARGIN_PER_LETTER = 1.0  # Of the words in which they differ.
NARROW_MARGIN = 4.0  # The least, which also holds where both passes have the same other words.
MIDDLE_MARGIN = 8.0  # The same in a home, which also holds for a name that the free text lacks.
MARGIN = 10.0  # The most.
LONG_SENTENCE_WORDS = 7  # So many do not fit by chance, and get the most.
CONTEXT_WORDS = 5  # In a home, so many listed words vouch for a wildcard or an unheard name among them.
WIDE_MARGIN = 14.0  # For a name that the decoder may never have met, or another spelling of the same sounds.
NAME_SURPRISE = 0.25  # For each letter. With more, a name in the prompt explains too little to earn the wide margin.
LEAD = 1.5  # By which it must beat every listed sentence that does something else.
SLOT_LEAD = 3.0  # The same, if it has a wildcard, or a name that the free text lacks.
NUMBER_LEAD = 3.0  # And itself with any number that sounds like its own, listed or not.
WILDCARD_SURPRISE = 1.0  # In a home, the decoder's most for any token of a short wildcard, such as a list's item.
SHORT_WILDCARD_WORDS = 6  # A longer text is understood despite a misheard word.
UNEXPLAINED = 8.0  # What the CTC scores may gain from words that it leaves out.
LETTER_SHORTFALL = 2.0  # How much worse than the likeliest labels it may fit, for each letter.
LETTER_SURPRISE = 0.45  # The same for the decoder.
HEARD_SURPRISE = 0.67  # The same, where the free CTC search heard just these words. A lone word is always a surprise.
SURE_SURPRISE = 0.2  # With no more, the shortfall may double: the LSTM also spells out a voice that talks over it.

# Ways to spell one sound, in the order in which they are reduced. A T after an S is seldom sounded at a word's end.
_SAME_SOUNDS = (
    *(("ph", "f"), ("c(?=[eiy])|z", "s"), ("ck|qu|c(?!h)", "k"), ("'", ""), ("y", "i"), ("oa|ow\\b", "o")),
    *(("ee|ea|ie", "i"), ("ai|ei", "a"), (r"(?<=\w\w)e\b", ""), (r"s(t|ed)\b", "s"), (" ", ""), (r"(.)\1+", r"\1")),
)
_LEAST_NAME_SIMILARITY = 0.4
_SHORTEST_RESPELLED = 3  # "On" is not "one".
_DOUBLED_LETTER = re.compile(r"([bdglmnpt])\1")  # "Ad" is "add", but "of" is not "off".


@dataclass(frozen=True)
class Evidence:
    deficit: float  # Its score, below the free text's.
    lead: float
    number_lead: float
    wildcard_surprise: float
    unexplained: float
    letter_shortfall: float
    letter_surprise: float
    changed_letters: int  # In its words that the free text lacks.
    listed_words: int  # Its words, less those of its wildcards.
    is_unheard: bool  # Neither pass has any of those.
    has_listed_rivals: bool  # A home has each command's opposite, which `lead` guards against. A list may not.
    has_wildcard: bool
    has_unheard_name: bool  # One that the free text lacks.
    has_name: bool  # One that the free text has misspelled.
    sounds_alike: bool
    is_first_pass_text: bool
    passes_agree: bool

    @property
    def margin(self) -> float:
        if self.sounds_alike or (self.has_name and self.letter_surprise <= NAME_SURPRISE):
            return WIDE_MARGIN
        if self.has_name:
            return MIDDLE_MARGIN
        has_context = self.has_listed_rivals and self.listed_words >= CONTEXT_WORDS
        if (self.has_wildcard or self.has_unheard_name) and not has_context:
            return NARROW_MARGIN
        if self.has_unheard_name:
            return NARROW_MARGIN if self.passes_agree else MIDDLE_MARGIN
        if self.passes_agree:
            return MIDDLE_MARGIN if self.has_listed_rivals else NARROW_MARGIN
        if self.has_listed_rivals or self.listed_words >= LONG_SENTENCE_WORDS:
            return MARGIN
        return min(max(NARROW_MARGIN, MARGIN_PER_LETTER * self.changed_letters), MARGIN)

    @property
    def is_enough(self) -> bool:
        most_shortfall = 2 * LETTER_SHORTFALL if self.letter_surprise <= SURE_SURPRISE else LETTER_SHORTFALL
        most_surprise = HEARD_SURPRISE if self.is_first_pass_text else LETTER_SURPRISE
        fits = self.letter_shortfall <= most_shortfall and self.letter_surprise <= most_surprise
        has_doubtful_slot = self.has_wildcard or self.has_unheard_name
        # A wildcard fits any speech, and the decoder repeats a name from its prompt where it hears nothing better.
        is_guess = has_doubtful_slot and self.is_unheard and not (self.has_name or self.sounds_alike)
        if self.has_listed_rivals and (is_guess or self.wildcard_surprise > WILDCARD_SURPRISE):
            return False
        least_lead = SLOT_LEAD if has_doubtful_slot else LEAD
        leads = self.lead >= least_lead and self.number_lead >= NUMBER_LEAD
        return fits and leads and self.deficit <= self.margin and self.unexplained <= UNEXPLAINED


def _sounds(words: Sequence[str]) -> str:
    text = without_accents(" ".join(words))
    for spelling, sound in _SAME_SOUNDS:
        text = re.sub(spelling, sound, text)
    return text


def _sound_alike(words: Sequence[str], others: Sequence[str]) -> bool:
    own, theirs = (_DOUBLED_LETTER.sub(r"\1", without_accents("".join(each))) for each in (words, others))
    return own == theirs or (min(len(own), len(theirs)) >= _SHORTEST_RESPELLED and _sounds(words) == _sounds(others))


def sounds_alike(candidate: Candidate, free: Sequence[str]) -> bool:
    return all(_sound_alike(own, theirs) for own, theirs in differences(candidate.spoken, free))


def has_misspelled_name(candidate: Candidate, free: Sequence[str], name_words: Collection[str]) -> bool:
    """Whether the free text has something like one of its names in that name's place."""
    return any(
        set(own) & set(name_words) and similarity(_sounds(own), _sounds(theirs)) >= _LEAST_NAME_SIMILARITY
        for own, theirs in differences(candidate.spoken, free)
    )


def passes_agree(candidate: Candidate, free: Sequence[str], first_pass: Sequence[str]) -> bool:
    """Whether, in some place, both have the same words instead of the candidate's."""
    own_changes = differences(candidate.spoken, first_pass)
    return any(change in own_changes and not _sound_alike(*change) for change in differences(candidate.spoken, free))


def leaves_out_an_edge(candidate: Candidate, free: Sequence[str], first_pass: Sequence[str]) -> bool:
    """Whether both passes have more words after it, or both before it."""
    edges = []
    for heard in (free, first_pass):
        changes = difflib.SequenceMatcher(a=candidate.spoken, b=heard, autojunk=False).get_opcodes()
        edges.append({at for at in (0, -1) if _adds_words(*changes[at])})
    return bool(edges[0] & edges[1])


def _adds_words(kind: str, start: int, stop: int, heard_start: int, heard_stop: int) -> bool:
    """A misheard word may come as two, but seldom as three."""
    return kind == "insert" or heard_stop - heard_start >= stop - start + 2


def objection(candidate: Candidate, free: Sequence[str], only_left_out: bool) -> float:
    """The most that the CTC scores gain if the free text's words are put in one place."""
    spoken, alignment = candidate.spoken, candidate.alignment
    gains = [-math.inf]
    for kind, start, stop, free_start, free_stop in difflib.SequenceMatcher(a=spoken, b=free).get_opcodes():
        own, theirs = spoken[start:stop], free[free_start:free_stop]
        leaves_out = len(theirs) > len(own) and len("".join(theirs)) >= 2 * len("".join(own))
        if kind != "equal" and not _sound_alike(own, theirs) and (leaves_out or not only_left_out):
            gains.append(alignment.log_probs.log_prob([*spoken[:start], *theirs, *spoken[stop:]]) - alignment.log_prob)
    return max(gains)


def with_like_numbers(spoken: Sequence[str], numbers: Collection[str]) -> list[tuple[str, ...]]:
    """The words with each number in turn changed to one that begins alike, as "fifteen" and "fifty" do.

    Only a number's last word is changed, since "fifteen five" and "quatorze vingts" are no numbers.
    """
    following = [*spoken[1:], ""]
    return [
        (*spoken[:at], other, *spoken[at + 1 :])
        for at, word in enumerate(spoken)
        if word in numbers and not {following[at], following[at].rstrip("s")} & set(numbers)
        for other in sorted(numbers)
        if other != word and other[:3] == word[:3] and abs(len(other) - len(word)) <= 2
    ]
