"""The verifier's margins, with a fake decoder."""

from dataclasses import replace

import numpy as np
import pytest

from edgestt import Word
from edgestt.decoding.phrases import evidence
from edgestt.decoding.phrases.candidates import candidate_of, written_like
from edgestt.decoding.phrases.negation import leaves_out_a_negation
from edgestt.decoding.phrases.rivals import DECODER_MARGIN, LIKELY_RIVAL_MARGIN, SUBSTITUTION_MARGIN
from edgestt.decoding.phrases.segmenter import PhraseSegmenter
from edgestt.decoding.phrases.syntax import PhraseList
from edgestt.decoding.phrases.verifier import Verifier
from edgestt.lm.load import open_scorer
from edgestt.lm.nearest import nearest
from edgestt.system.files import data_folder
from tests.support.ctc import ENGLISH, decoding_settings, spoken
from tests.support.verifier import either, verified

PLACE = "behind the greenhouse"


def grammar_of(listed):
    return PhraseList.read(listed)(decoding_settings().vocabulary)


def verdict(listed, probabilities, texts, names=(), is_home=False, scorer=None):
    grammar = replace(grammar_of(listed), names=frozenset(names), is_matched_again=is_home)
    return verified(grammar, probabilities, texts, scorer)


@pytest.mark.parametrize(("beyond", "is_match"), [(-0.5, True), (0.5, False)])
@pytest.mark.parametrize(
    ("word", "heard", "passes_agree", "margin"),
    [
        ("gate", "date", False, evidence.NARROW_MARGIN),
        ("shutters", "stutters", False, SUBSTITUTION_MARGIN),
        ("shutters", "stutters", True, evidence.NARROW_MARGIN),
        ("old iron gate", "old iron date", False, evidence.MARGIN),
        ("shutters", "st tters", False, 8 * evidence.MARGIN_PER_LETTER),
        ("refrigerator", "de rigerator", False, evidence.MARGIN),
    ],
)
def test_the_free_text_may_beat_a_listed_sentence_by_the_margin(word, heard, passes_agree, margin, beyond, is_match):
    listed, free = f"open the {word} {PLACE}", f"open the {heard} {PLACE}"
    texts = {f"{free.capitalize()}.": 0, f"{listed.capitalize()}.": -margin - beyond}
    scores = either(free, listed) if passes_agree else either(listed, free)
    assert verdict([listed], scores, texts) == [listed] * is_match


@pytest.mark.parametrize(("beyond", "is_match"), [(-0.5, True), (0.5, False)])
def test_a_poor_free_text_does_not_hide_a_word_that_the_first_pass_heard(beyond, is_match):
    listed, said = "open the gate", "open the date"
    texts = {"Hoping a dates.": -8, "Open the date.": 0, "Open the gate.": -SUBSTITUTION_MARGIN - beyond}
    assert verdict([listed], either(said, listed), texts) == [listed] * is_match


def test_a_prefix_that_the_first_pass_heard_is_not_dropped():
    texts = {"And luck the door.": -2, "Lock the door.": -1, "Unlock the door.": -1}
    assert verdict(["lock the door"], either("unlock the door", "  lock the door"), texts) == []
    assert verdict(["lock the door"], either("  lock the door", "unlock the door"), texts) == ["lock the door"]


@pytest.fixture(scope="module")
def english():
    return open_scorer(data_folder("models") / "en-small/english.scorer", ENGLISH)


@pytest.mark.parametrize(("heard", "is_match"), [("open the door", False), ("open the dour", True)])
def test_a_rival_in_likely_language_has_the_narrower_margin(english, heard, is_match):
    listed = "open the moor"
    texts = {f"{heard.capitalize()}.": 0, "Open the moor.": -LIKELY_RIVAL_MARGIN - 0.5}
    assert verdict([listed], either(listed, heard), texts) == [listed]
    assert verdict([listed], either(listed, heard), texts, scorer=english) == [listed] * is_match


def test_free_text_that_is_nonsense_may_win_by_more(english):
    listed, heard = "open the door", "open the dour"
    texts = {"Open the dour.": 0, "Open the door.": -evidence.NARROW_MARGIN - 0.5}
    assert verdict([listed], either(listed, heard), texts) == []
    assert verdict([listed], either(listed, heard), texts, scorer=english) == [listed]


@pytest.mark.parametrize(("listed_share", "is_match"), [(0.1, True), (0.001, False)])
def test_even_a_long_sentence_loses_to_a_word_that_both_passes_prefer(listed_share, is_match):
    listed, said = f"please open the big old gate {PLACE}", f"please open the big old date {PLACE}"
    scores = listed_share * spoken(listed) + (1 - listed_share) * spoken(said)
    free = said.replace("big", "bug")  # So the passes' texts differ.
    texts = {f"{free.capitalize()}.": -9, f"{said.capitalize()}.": 0, f"{listed.capitalize()}.": -DECODER_MARGIN - 0.1}
    assert verdict([listed], scores, texts) == [listed] * is_match


@pytest.mark.parametrize(("silent_share", "is_match"), [(0.5, True), (0.05, False)])
def test_a_prefix_that_is_heard_as_a_word_of_its_own_is_not_dropped(silent_share, is_match):
    silence = spoken("in ")[1::2].repeat(2, axis=0)
    opening = silent_share * silence + (1 - silent_share) * spoken("in ")
    scores = np.concatenate([opening[:4], silence[4:], spoken("lock the door")])
    texts = {"In luck the door.": -1, "Lock the door.": 0}
    assert verdict(["lock the door"], scores, texts) == ["lock the door"] * is_match


@pytest.mark.parametrize("is_home", [False, True])
@pytest.mark.parametrize(
    ("opening", "is_match"), [("Don't", False), ("Never", False), ("Do not", False), ("And", True)]
)
def test_a_negation_that_only_the_decoder_heard_is_not_left_out(opening, is_match, is_home):
    listed = f"open the gate {PLACE}"
    texts = {f"{opening} {listed}.": 0, f"{listed.capitalize()}.": -1}
    scores = np.concatenate([spoken("a pause")[1::2].repeat(2, axis=0), spoken(listed)])
    assert verdict([listed], scores, texts, is_home=is_home) == [listed] * is_match


@pytest.mark.parametrize(("negated_score", "is_match"), [(-0.5, False), (-3, True)])
def test_in_a_home_a_negation_that_neither_pass_wrote_is_a_rival(negated_score, is_match):
    listed = f"open the gate {PLACE}"
    silence = spoken("never ")[1::2].repeat(2, axis=0)
    opening = 0.55 * silence + 0.45 * spoken("never ")
    scores = np.concatenate([opening[:-2], silence[-2:], spoken(listed)])
    texts = {f"And {listed}.": 0, f"Never {listed}.": negated_score, f"{listed.capitalize()}.": -1.5}
    assert verdict([listed], scores, texts, is_home=True) == [listed] * is_match


@pytest.mark.parametrize(("free", "is_match"), [("Open a gate.", True), ("", False)])
def test_in_a_home_speech_that_was_taken_for_noise_must_fit_better(free, is_match):
    texts = {free: -7, "Open the gate.": -7.5, "Thank you.": 0}  # The listed one is between the two limits.
    scores = either("open the gade", "open the gate")
    assert verdict(["open the gate"], scores, texts, is_home=True) == ["open the gate"] * is_match


def test_a_listed_negation_may_be_worded_otherwise():
    assert not leaves_out_a_negation(["do", "not", "disturb"], heard=["don't", "disturb"], language="en")
    assert leaves_out_a_negation(["ouvre", "la", "porte"], heard=["n'ouvre", "pas", "la", "porte"], language="fr")


@pytest.mark.parametrize(("listed", "heard"), [("zone a", "zone b"), ("do not disturb", "do     disturb")])
def test_a_letter_or_a_missing_word_is_no_slight_difference(listed, heard):
    listed, heard = f"{listed} {PLACE}", f"{heard} {PLACE}"
    texts = {f"{' '.join(heard.split()).capitalize()}.": 0, f"{listed.capitalize()}.": -evidence.NARROW_MARGIN - 0.5}
    assert verdict([listed], either(heard, listed), texts) == []


def test_a_plural_is_no_rival():
    listed, heard = f"open the gate {PLACE}", f"open the gates {PLACE}"
    texts = {f"{heard.capitalize()}.": 0, f"{listed.capitalize()}.": -evidence.MARGIN + 1}
    assert verdict([listed], either(heard, f"open the gate  {PLACE}"), texts) == [listed]


@pytest.mark.parametrize(("beyond", "matches"), [(0.3, ["open the gate"]), (-0.3, [])])
def test_it_must_lead_every_sentence_that_does_something_else(beyond, matches):
    texts = {"Open the date.": 0, "Open the gate.": -1, "Open the gale.": -1 - evidence.LEAD - beyond}
    assert verdict(["open the (gate|gale)"], either("open the gate", "open the gale"), texts) == matches


@pytest.mark.parametrize(("beyond", "matches"), [(0.3, ["open the gate"]), (-0.3, [])])
def test_a_name_that_the_free_text_lacks_needs_a_wider_lead(beyond, matches):
    texts = {"Open the date.": 0, "Open the gate.": -1, "Open the gale.": -1 - evidence.SLOT_LEAD - beyond}
    listed, scores = ["open the {door}", "{door} = gate | gale"], either("open the gate", "open the gale")
    assert verdict(listed, scores, texts, names={"gate", "gale"}) == matches


def test_a_name_that_was_heard_in_part_is_scored_as_the_prompt_spells_it():
    texts = {"Open the garden date.": 0, "Open the Garden Gate.": -2}
    listed, scores = ["open the {door}", "{door} = Garden Gate"], either("open the garden gate", "open the garden date")
    assert verdict(listed, scores, texts, names={"Garden Gate"}, is_home=True) == ["open the garden gate"]


@pytest.mark.parametrize(
    ("heard", "heard_forms", "wanted"),
    [
        ("to forty five percent", ["to", "45%.", "", ""], "to 45%."),
        ("two forty five percent", ["2", "45%", "", ""], "To 45%"),
        ("to forty nine percent", ["to", "49%", "", ""], "to 45 %"),
        ("to forty nine percent", ["to", "forty", "nine", "percent"], "to 45 percent"),
    ],
)
def test_words_that_the_decoder_heard_too_are_scored_as_it_wrote_them(heard, heard_forms, wanted):
    model = [Word(word, 0, 1, 1, form) for word, form in zip(heard.split(), heard_forms, strict=True)]
    forms = written_like(("to", "forty", "five", "percent"), own_forms=["To", "45", "", "%"], model=model)
    assert " ".join(filter(None, forms)) == wanted


@pytest.mark.parametrize(
    ("item", "rival_log_prob", "is_home", "is_match"),
    [
        ("rice", -3, True, True),
        ("rice", -0.01, True, False),
        ("rice", -0.01, False, True),
        ("rice and a tin or two of beans", -0.01, True, True),
    ],
)
def test_in_a_home_the_decoder_must_be_sure_of_a_short_wildcard(item, rival_log_prob, is_home, is_match):
    said = f"put {item} on the list"
    texts = {f"{said.capitalize()}.": 0} | {f"Put {other} on the list.": rival_log_prob for other in ("ice", "mice")}
    assert verdict(["put * on the list"], spoken(said, doubt=1e-2), texts, is_home=is_home) == [said] * is_match


@pytest.mark.parametrize(("first_pass", "is_match"), [("play the old songs", True), ("clay the old songs", False)])
def test_a_wildcard_makes_no_command_of_speech_in_which_neither_pass_heard_one(first_pass, is_match):
    texts = {"Clay the old songs.": 0, "Play the old songs.": -0.5}
    other = "play the old songs" if first_pass.startswith("clay") else "clay the old songs"
    assert bool(verdict(["play *"], either(first_pass, other), texts, is_home=True)) == is_match


def test_the_right_sentence_is_proposed_among_many_beginnings():
    openings = "|".join(f"t{first}{second}" for first in "abcdefghijklmnop" for second in "abcdefghijklmnop")
    grammar = grammar_of([f"({openings}) the lamp", "add sixteen minutes"])
    assert nearest(grammar, ["that's", "sixteen", "minutes"], count=1, use_wildcards=False) == [
        ("add", "sixteen", "minutes")
    ]


def test_a_number_on_which_both_passes_agree_stands():
    texts = {"Wait fifty minutes.": 0, "Wait fifteen minutes.": -0.1}
    assert verdict(["wait fifteen minutes"], spoken("wait fifty minutes", doubt=1e-2), texts) == []


def test_no_spoken_word_may_be_left_unexplained():
    texts = {"Turn on the lamp green.": 0, "Turn on the lamp.": -0.1}
    assert verdict(["turn on the lamp"], spoken("turn on the lamp green", doubt=1e-3), texts) == []


def test_nor_may_several_words_at_an_edge_pass_for_one():
    grammar, heard = grammar_of(["start the timer"]), ["start", "the", "time", "called", "eggs"]
    segmenter = PhraseSegmenter.start(Verifier(decoding_settings(phrases=grammar), grammar))
    segmenter.push(spoken(" ".join(heard), doubt=1e-2))
    candidate = candidate_of(("start", "the", "timer"), (), segmenter.end()[0].log_probs, grammar)
    assert evidence.leaves_out_an_edge(candidate, heard, heard)
    assert not evidence.leaves_out_an_edge(candidate, heard[:-1], heard)


def test_another_spelling_of_the_same_sounds_is_a_match():
    said, listed = "a light rose ice mocha with some milk", "a light roast iced mocha with some milk"
    texts = {f"{said.capitalize()}.": 0, f"{listed.capitalize()}.": -evidence.NARROW_MARGIN - 2}
    assert verdict([listed], spoken(said, doubt=1e-2), texts) == [listed]


def test_sentences_are_proposed_by_edit_distance():
    grammar = grammar_of(["(ferme|ouvre) les rideaux du (bureau|salon)"])
    found = nearest(grammar, ["cerme", "les", "rideau", "du", "bureau"], count=2, use_wildcards=False)
    assert [" ".join(words) for words in found] == ["ferme les rideaux du bureau", "ouvre les rideaux du bureau"]
    assert nearest(grammar, ["something", "else"], count=2, use_wildcards=False) == []
