import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgestt import AudioError, ConfigError, Endpoints, Recognizer
from tests.support.data import CLIP, RATE, ROOT, SENTENCES, SPEECH, WORDS, WRITTEN, cer, samples, silence

pytestmark = pytest.mark.default_model

LONG = np.concatenate([samples(name) for name in SENTENCES])  # Longer than a window, with no endpoint in it.


def test_both_forms_of_the_text(recognizer):
    result = recognizer.transcribe(CLIP)
    assert (result.text, result.written, result.segments[0].written) == (WORDS, WRITTEN, WRITTEN)
    assert list(result.placement) == ["encoder", "acoustic", "decoder"] and result.stages["second_pass"] > 0
    assert "second_encoder" in recognizer.transcribe(CLIP, live=True).placement
    forms = [(word.word, word.written) for word in recognizer.transcribe(SPEECH / "dashwood.wav").words]
    assert forms[forms.index(("john", "John")) - 1] == ("mister", "Mr.")


def test_one_pass_writes_as_it_speaks(one_pass):
    result = one_pass.transcribe(CLIP)
    assert result.written == WORDS and result.stages["second_pass"] == 0 and "decoder" not in result.placement


def test_who_chooses_the_passes(small_coqui):
    one_pass_board = ROOT / "tests/formats/v2/board.toml"
    assert [Recognizer(**each).passes for each in ({"board": one_pass_board}, {"scorer": "none"})] == [1, 1]
    assert Recognizer(scorer="none", passes=2).transcribe(CLIP).written == WRITTEN
    with pytest.raises(ConfigError, match="no decoder"):
        Recognizer(small_coqui, passes=2)


@pytest.mark.parametrize("live", [False, True])
def test_long_speech_loses_and_repeats_nothing_at_its_cuts(recognizer, live):
    result = recognizer.transcribe(np.tile(LONG, 2), sample_rate=RATE, live=live)
    assert cer(" ".join([*SENTENCES.values()] * 2), result.text) < 0.04
    times = [time for word in result.words for time in (word.start, word.end)]
    assert times == sorted(times) and all(0 <= each.confidence <= 1 for each in (*result.words, *result.segments))


@settings(max_examples=3)
@given(sizes=st.lists(st.integers(1, 150_000), min_size=3, max_size=9))
@pytest.mark.parametrize("live", [False, True])
def test_block_sizes_do_not_matter_across_cuts(recognizer, sizes, live):
    audio, stream = LONG[: 17 * RATE], recognizer.stream(live=live)
    for block in np.split(audio, np.cumsum(sizes)):
        stream.feed(block)
        stream.partial()
    assert stream.finish().segments == recognizer.transcribe(audio, sample_rate=RATE, live=live).segments


@pytest.mark.parametrize("live", [False, True])
def test_segments_cut_inside_speech_keep_their_words(live):
    result = Recognizer(endpoints=Endpoints(1, 4)).transcribe(LONG, sample_rate=RATE, live=live)
    assert len(result.segments) >= 6 and cer(" ".join(SENTENCES.values()), result.text) < 0.1


def test_a_skipped_second_pass_leaves_the_first_passes_words(recognizer):
    stream = recognizer.stream()
    for skips in (True, False):
        stream.skip_second_pass(skips)
        stream.feed(np.concatenate([samples(), silence(2)]))
    assert [segment.written for segment in stream.finish().segments] == [WORDS, WRITTEN]


def test_audio_may_be_an_array_bytes_or_a_file_object(recognizer):
    with CLIP.open("rb") as file:
        given = [CLIP.read_bytes(), io.BytesIO(CLIP.read_bytes()), file]
        assert [recognizer.transcribe(each).text for each in given] == [WORDS] * 3
    assert recognizer.transcribe(np.repeat(samples(), 3), sample_rate=3 * RATE).text == WORDS
    with pytest.raises(ConfigError, match="sample_rate"):
        recognizer.transcribe(samples())
    with pytest.raises(AudioError, match="not StringIO"):
        recognizer.transcribe(io.StringIO("text"))
