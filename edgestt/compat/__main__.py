"""The flags of the `deepspeech` and `stt` commands."""

import argparse
import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from edgestt import __version__
from edgestt.audio.samples import read_samples
from edgestt.compat import CandidateTranscript, Model, TokenMetadata, version
from edgestt.decoding.hotwords import parse_hot_words
from edgestt.output.console import guarded, say


def _words(transcript: CandidateTranscript) -> list[dict[str, Any]]:
    """A word lasts until the space after it, or until the last letter."""
    words: list[dict[str, Any]] = []
    letters: list[TokenMetadata] = []
    for token in transcript.tokens:
        if token.text != " ":
            letters.append(token)
        if letters and (token.text == " " or token is transcript.tokens[-1]):
            text, start = "".join(letter.text for letter in letters), letters[0].start_time
            text = text.encode(errors="surrogateescape").decode(errors="ignore")
            words.append({"word": text, "start_time": round(start, 4), "duration": round(token.start_time - start, 4)})
            letters = []
    return words


def _load(args: argparse.Namespace) -> Model:
    model = Model(args.model)
    if args.beam_width:
        model.setBeamWidth(args.beam_width)
    if args.scorer:
        model.enableExternalScorer(args.scorer)
    if (args.lm_alpha, args.lm_beta) != (None, None):
        own_alpha, own_beta = model.scorer_weights()
        alpha = own_alpha if args.lm_alpha is None else args.lm_alpha
        model.setScorerAlphaBeta(alpha, own_beta if args.lm_beta is None else args.lm_beta)
    for word, boost in parse_hot_words(args.hot_words.split(",") if args.hot_words else []).items():
        model.addHotWord(word, boost)
    return model


def _print_streaming(model: Model, samples: np.ndarray, block: int) -> None:
    """Print the text whenever it changes, and then the final text."""
    stream, shown = model.createStream(), None
    for start in range(0, len(samples), block):
        stream.feedAudioContent(samples[start : start + block])
        if (text := stream.intermediateDecode()) != shown:
            print(text, flush=True)
            shown = text
    print(stream.finishStream())


def _print_text(args: argparse.Namespace, model: Model, samples: np.ndarray) -> None:
    """The flags take precedence in the order of their C++ client."""
    if args.extended:
        print(model.stt(samples))
    elif args.json:
        found = model.sttWithMetadata(samples, args.candidate_transcripts).transcripts
        transcripts = [{"confidence": each.confidence, "words": _words(each)} for each in found]
        print(json.dumps({"transcripts": transcripts}, indent=2))
    elif args.stream > 0 or args.extended_stream > 0:
        _print_streaming(model, samples, args.stream if args.stream > 0 else args.extended_stream)
    else:
        print(model.stt(samples))


def _run(args: argparse.Namespace) -> int:
    model = _load(args)
    floats = read_samples(args.audio, model.sampleRate(), math.inf)
    samples = np.clip(np.round(floats * 32768), -32768, 32767).astype(np.int16)
    started, cpu_before = time.perf_counter(), time.process_time()
    _print_text(args, model, samples)
    took, length = time.perf_counter() - started, len(samples) / model.sampleRate()
    if args.t:
        print(f"cpu_time_overall={time.process_time() - cpu_before:.5f}")
    where = model.placement()
    say(f"Inference took {took:.3f}s for {length:.3f}s audio file. RTF {took / length if length else 0:.3f}; {where}")
    return 0


def _main() -> int:
    parser = argparse.ArgumentParser(prog="python -m edgestt.compat", description=__doc__)
    add = parser.add_argument
    add("--model", required=True, help="a .tflite file")
    add("--scorer", help="a .scorer file")
    add("--audio", required=True, type=Path, help="any audio file")
    add("--beam_width", type=int, help="default: the board profile's")
    add("--lm_alpha", type=float, help="the language model's weight (default: the scorer's)")
    add("--lm_beta", type=float, help="the bonus for each word (default: the scorer's)")
    add("--extended", action="store_true", help="print the text, even with --json")
    add("--json", action="store_true", help="print each word with its time")
    add("--candidate_transcripts", type=int, default=3, help="how many readings --json gives")
    add("-t", action="store_true", help="print the CPU time after the text")
    add("--stream", type=int, default=0, metavar="SAMPLES", help="feed so many at a time, and print each new text")
    add("--extended_stream", type=int, default=0, metavar="SAMPLES", help="the same as --stream")
    add("--hot_words", help="WORD:BOOST,WORD:BOOST")
    add("--version", action="version", version=f"edgestt {__version__}, as Coqui STT {version()}")
    args = parser.parse_args()
    return guarded(lambda: _run(args))


if __name__ == "__main__":
    sys.exit(_main())
