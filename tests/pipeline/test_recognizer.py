import math
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgestt
from edgestt.evaluate.metrics import ErrorRates
from tests.support.data import CLIP, RATE, SENTENCES, SPEECH, WORDS, cer, resampled, samples, silence

pytestmark = pytest.mark.default_model


def streamed(recognizer, audio, rate=RATE, live=False):
    stream = recognizer.stream(live=live)
    stream.feed(audio, rate)
    return stream.finish()


def test_the_public_names_stay():
    released = {"Recognizer", "Stream", "Result", "Segment", "Alternative", "Word", "Endpoints", "EdgeSTTError"}
    errors = {"AudioError", "ModelError", "DelegateError", "ConfigError"}
    assert released | errors | {"Waking", "Event", "format_result"} == set(edgestt.__all__)


@pytest.mark.parametrize("live", [False, True])
def test_it_hears_the_example_speech(recognizer, live):
    heard = [recognizer.transcribe(SPEECH / f"{name}.wav", live=live).text for name in SENTENCES]
    assert heard[-1] == WORDS
    rates = ErrorRates()
    for sentence, text in zip(SENTENCES.values(), heard, strict=True):
        rates.add(sentence, text)
    assert rates.cer < 0.08 and rates.wer < 0.1


def test_the_result_accounts_for_its_time(recognizer):
    result = recognizer.transcribe(CLIP)
    assert result.audio_seconds == len(samples()) / RATE
    assert result.rtf == result.compute_seconds / result.audio_seconds
    assert 0 < sum(result.stages.values()) <= result.compute_seconds
    times = [time for word in result.words for time in (word.start, word.end)]
    assert times == sorted(times) and 0.1 < times[0] < 0.5 and 2.5 < times[-1] <= result.audio_seconds
    assert all(0.3 < word.confidence <= 1 for word in result.words)


@settings(max_examples=8)
@given(sizes=st.lists(st.integers(0, 30_000), max_size=12), rate=st.sampled_from([16_000, 44_100]), live=st.booleans())
def test_block_sizes_do_not_matter(recognizer, small_coqui, sizes, rate, live):
    audio = resampled(samples("young-man"), rate)
    for each in (recognizer, edgestt.Recognizer(small_coqui)):
        stream = each.stream(live=live)
        for block in np.split(audio, np.cumsum(sizes, dtype=int)):
            stream.feed(block, rate)
            stream.partial()
        assert stream.finish().segments == streamed(each, audio, rate, live).segments != ()


def test_bytes_may_be_cut_inside_a_sample(recognizer):
    stream, data = recognizer.stream(), samples().tobytes()
    for start in range(0, len(data), 3333):
        stream.feed(data[start : start + 3333])
    assert stream.finish().text == WORDS


def test_partial_results_grow_while_audio_arrives(recognizer):
    stream, counts = recognizer.stream(), []
    for block in np.array_split(samples("dashwood"), 7):
        stream.feed(block)
        counts.append(len(stream.partial().words))
    assert counts == sorted(counts) and len(set(counts)) >= 5


@pytest.mark.parametrize("live", [False, True])
def test_the_last_word_of_a_tight_cut_is_kept(recognizer, live):
    assert streamed(recognizer, samples("young-man")[: int(2.72 * RATE)], live=live).text.endswith("young man")


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("level", [0, 1e-4, 0.02, 0.3])
def test_silence_and_noise_give_no_words(recognizer, level, live):
    hiss = np.random.default_rng(1).normal(0, level, 6 * RATE)
    hum = level * np.sin(np.arange(4 * RATE) * 2 * np.pi * 100 / RATE)
    assert [streamed(recognizer, each, live=live).text for each in (hiss, hum)] == ["", ""]


@pytest.mark.parametrize("live", [False, True])
def test_endpoints_fall_between_utterances(recognizer, live):
    names = ["amiable", "selfish", "young-man"]
    parts = [part for name in names for part in (samples(name), silence(1.2))]
    edges = np.cumsum([0, *map(len, parts)]) / RATE
    segments = streamed(recognizer, np.concatenate(parts), live=live).segments
    assert len(segments) == 3
    for name, segment, start, end in zip(names, segments, edges[::2], edges[1::2], strict=False):
        assert segment.words[-1].word == SENTENCES[name].split()[-1]
        assert start <= segment.start < start + 0.5 and end - 0.6 < segment.end <= end + 0.1
    assert cer(" ".join(SENTENCES[name] for name in names), " ".join(each.text for each in segments)) < 0.1


def test_the_longest_utterance_is_a_rule_too():
    recognizer = edgestt.Recognizer(endpoints=edgestt.Endpoints(math.inf, 3))
    segments = recognizer.transcribe(SPEECH / "dashwood.wav").segments
    assert len(segments) == 3 and all(each.end - each.start <= 3.01 for each in segments)


def test_the_longest_utterance_ends_at_a_pause_if_one_is_near():
    audio = np.concatenate([samples("dashwood"), samples("young-man")])
    recognizer = edgestt.Recognizer(endpoints=edgestt.Endpoints(math.inf, 8.5), passes=1)
    first, second = recognizer.transcribe(audio, sample_rate=RATE).segments
    assert first.text.endswith("for them") and second.text.startswith("he was")


def test_alternatives_are_distinct_and_ranked():
    (segment,) = edgestt.Recognizer(alternatives=4).transcribe(SPEECH / "married.wav").segments
    scores = [each.score for each in segment.alternatives]
    assert len({each.text for each in segment.alternatives}) == 4 and scores == sorted(scores, reverse=True)


def test_a_long_file_has_every_window_in_order_on_any_count_of_threads():
    audio = np.concatenate([samples(name) for name in SENTENCES] * 2)
    alone, overlapped = (streamed(edgestt.Recognizer(threads=threads), audio) for threads in (1, 3))
    rates = ErrorRates()
    rates.add(" ".join([*SENTENCES.values()] * 2), overlapped.text)
    assert overlapped.audio_seconds > 45 and rates.wer < 0.15 and overlapped.segments == alone.segments


@pytest.mark.parametrize("closing_seconds", [0, 0.1, 0.5, 1.5])
def test_a_live_run_keeps_its_last_word_wherever_it_ends_within_a_window(recognizer, closing_seconds):
    for name in list(SENTENCES)[-3:]:
        result = streamed(recognizer, np.concatenate([samples(name), silence(closing_seconds)]), live=True)
        assert result.text.split()[-1] == SENTENCES[name].split()[-1]


def test_streams_run_on_threads_at_once(recognizer):
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda name: streamed(recognizer, samples(name), live=True).segments, SENTENCES))
    assert together == [streamed(recognizer, samples(name), live=True).segments for name in SENTENCES]


@pytest.mark.parametrize(
    ("block", "rate", "cause"),
    [
        (np.array([np.nan]), RATE, "not numbers"),
        (np.zeros((4, 2)), RATE, "cannot go on"),
        (np.zeros(4), 8000, "cannot go on"),
        (np.zeros(4, np.int64), RATE, "int64"),
        (np.zeros((2, 2, 2)), RATE, "shape"),
        (np.zeros(4), 16000.5, "whole number"),
    ],
)
def test_a_refused_block_loses_nothing(recognizer, block, rate, cause):
    stream = recognizer.stream()
    stream.feed(samples()[:20_000])
    with pytest.raises(edgestt.AudioError, match=cause):
        stream.feed(block, rate)
    stream.feed(samples()[20_000:])
    assert stream.finish().text == stream.finish().text == WORDS
    with pytest.raises(edgestt.EdgeSTTError, match="finished"):
        stream.feed(samples())


@pytest.mark.parametrize(
    "settings", [{"beam_width": 0}, {"beam_width": 5000}, {"threads": 0}, {"delegate": "npu"}, {"board": "pi9"}]
)
def test_wrong_settings_are_refused(settings):
    with pytest.raises(edgestt.ConfigError, match=str(*settings.values())):
        edgestt.Recognizer(**settings)


@pytest.mark.parametrize(
    "settings",
    [{"model": 3}, {"threads": "2"}, {"beam_width": 2.5}, {"hot_words": 5}, {"phrases": [1]}, {"endpoints": 1}],
)
def test_wrong_types_are_refused(settings):
    with pytest.raises(edgestt.ConfigError, match="type"):
        edgestt.Recognizer(**settings)


def test_a_progress_callbacks_time_is_not_counted(one_pass, monkeypatch):
    real_clock, waited = time.perf_counter, []
    monkeypatch.setattr(time, "perf_counter", lambda: real_clock() + 1000 * len(waited))
    assert one_pass.transcribe(CLIP, progress=lambda *_: waited.append(1)).compute_seconds < 1000 and waited
