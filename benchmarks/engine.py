"""Run one engine on saved clips, on one core, and print its texts, time and peak memory as JSON.

Coqui's runtime needs Python 3.10, so this file imports nothing of ours until it is asked to.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # Before any library starts its threads.

import numpy as np  # noqa: E402

Transcriber = Callable[[Any], str]


def edgestt(**settings: Any) -> Transcriber:
    from edgestt import Recognizer

    recognizer = Recognizer(threads=1, **settings)

    def transcribe(samples: Any) -> str:
        stream = recognizer.stream(live=False)
        stream.feed(samples)
        return stream.finish().text

    return transcribe


def pocketsphinx() -> Transcriber:
    from pocketsphinx import Decoder

    decoder = Decoder(loglevel="FATAL")

    def transcribe(samples: Any) -> str:
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        return str(decoder.hyp().hypstr) if decoder.hyp() else ""

    return transcribe


def whisper(folder: str) -> Transcriber:
    from faster_whisper import WhisperModel

    model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=1)
    options = {"language": "en", "beam_size": 1, "temperature": 0, "without_timestamps": True}
    return lambda samples: "".join(part.text for part in model.transcribe(samples / np.float32(32768), **options)[0])


def stt(model: str, beam_width: int = 0) -> Transcriber:
    from stt import Model

    loaded = Model(model)
    if beam_width:
        loaded.setBeamWidth(beam_width)
    return lambda samples: str(loaded.stt(samples))


def ctcdecoder(alphabet: str, scorer: str, alpha: float, beta: float) -> Transcriber:
    """Its clips are probabilities."""
    from coqui_stt_ctcdecoder import Alphabet, Scorer, ctc_beam_search_decoder

    letters = Alphabet(alphabet)
    language = Scorer(alpha, beta, scorer, letters)
    return lambda rows: str(ctc_beam_search_decoder(rows.astype(float), letters, 500, scorer=language)[0][1])


def search(scorer: str) -> Transcriber:
    """Our decoder alone, at the default beam. Its clips are probabilities."""
    from edgestt.decoding.ctc.segmenter import Segmenter
    from edgestt.decoding.settings import DecodingSettings, Endpoints
    from edgestt.families.load import load_model
    from edgestt.pipeline.vocabularies import Vocabularies, VocabularySpec
    from edgestt.placement.board import detect

    model = load_model("en-small")
    vocabulary = Vocabularies(model, scorer).of(VocabularySpec(), "en")
    settings = DecodingSettings(vocabulary, model.frame_seconds, detect().beam_width, Endpoints())

    def transcribe(rows: Any) -> str:
        segmenter = Segmenter.start(settings)
        return " ".join(each.text for each in segmenter.push(rows) + segmenter.end())

    return transcribe


def main() -> None:
    transcribe, texts, seconds = globals()[sys.argv[1]](**json.loads(sys.argv[2])), [], 0.0
    with np.load(sys.argv[3]) as clips:
        for name in clips:
            clip, started = clips[name], time.perf_counter()
            texts.append(transcribe(clip))
            seconds += time.perf_counter() - started
    kilobytes = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    print(json.dumps({"texts": texts, "seconds": seconds, "megabytes": kilobytes * 1024 / 1e6}))


if __name__ == "__main__":
    main()
