"""edgestt beside Moonshine tiny, on one core. They take turns at each clip, so both meet the same machine."""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # Before any library starts its threads.

import numpy as np  # noqa: E402
import onnxruntime  # noqa: E402

from benchmarks.accuracy import WordErrors  # noqa: E402
from benchmarks.contest import RATE, pcm  # noqa: E402
from edgestt import Recognizer  # noqa: E402
from edgestt.evaluate.manifest import read_manifest  # noqa: E402
from edgestt.output.console import table  # noqa: E402
from edgestt.system import host  # noqa: E402

_START, _END = 1, 2
_TOKENS_PER_SECOND = 6.5  # Its makers' limit, against loops.
_CACHE_SHAPE = (1, 8, 0, 36)


def _pieces(path: Path) -> list[bytes]:
    """Each follows a byte that gives its length."""
    data, at, pieces = path.read_bytes(), 0, []
    while at < len(data):
        pieces.append(data[at + 1 : at + 1 + data[at]])
        at += 1 + data[at]
    return pieces


class Moonshine:
    """The weights in PyPI's `moonshine-voice==0.0.59`, decoded greedily."""

    def __init__(self) -> None:
        folder = Path(str(distribution("moonshine-voice").locate_file("moonshine_voice/assets/tiny-en")))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._encoder = onnxruntime.InferenceSession(folder / "encoder_model.ort", options)
        self._decoder = onnxruntime.InferenceSession(folder / "decoder_model_merged.ort", options)
        self._cache_names = [each.name for each in self._decoder.get_inputs() if each.name.startswith("past")]
        self._pieces = _pieces(folder / "tokenizer.bin")

    def __call__(self, samples: np.ndarray) -> str:
        mask = np.ones((1, len(samples)), np.int64)
        (frames,) = self._encoder.run(None, {"input_values": samples[None] / np.float32(32768), "attention_mask": mask})
        inputs: dict[str, np.ndarray] = {name: np.zeros(_CACHE_SHAPE, np.float32) for name in self._cache_names}
        inputs |= {"encoder_hidden_states": frames, "encoder_attention_mask": mask}
        tokens = [_START]
        while tokens[-1] != _END and len(tokens) <= 1 + _TOKENS_PER_SECOND * len(samples) / RATE:
            is_first = len(tokens) == 1
            inputs |= {"input_ids": np.array([tokens[-1:]]), "use_cache_branch": np.array([not is_first])}
            logits, *caches = self._decoder.run(None, inputs)
            for name, cache in zip(self._cache_names, caches, strict=True):
                if is_first or "decoder" in name:
                    inputs[name] = cache
            tokens.append(int(logits[0, -1].argmax()))
        text = b"".join(self._pieces[token] for token in tokens if token > _END)
        return text.decode(errors="replace").replace("\u2581", " ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="manifests; MANIFEST:TEXT takes only the clips whose path holds TEXT")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one clip in N")
    args = parser.parse_args()

    recognizer = Recognizer(threads=1)
    engines: dict[str, Callable[[np.ndarray], str]] = {
        "edgestt": lambda samples: recognizer.transcribe(samples, sample_rate=RATE).written,
        "Moonshine": Moonshine(),
    }
    rows, ratios = [["", "", "word errors", "RTF"]], []
    for manifest, _, named in (each.partition(":") for each in args.sets):
        entries = [entry for entry in read_manifest(Path(manifest)) if named in str(entry.path)][:: args.every]
        clips = [pcm(entry.path) for entry in entries]
        seconds, errors = dict.fromkeys(engines, 0.0), {name: WordErrors() for name in engines}
        for engine in engines.values():
            engine(clips[0])
        for entry, samples in zip(entries, clips, strict=True):
            for name, engine in engines.items():
                started = time.perf_counter()
                text = engine(samples)
                seconds[name] += time.perf_counter() - started
                errors[name].add(entry.sentence, text)
        audio_seconds = sum(map(len, clips)) / RATE
        for name in engines:
            figures = [f"{errors[name].rate:.1%}", f"{seconds[name] / audio_seconds:.4f}"]
            rows.append([Path(manifest).parent.name, name, *figures])
        ratios.append(seconds["Moonshine"] / seconds["edgestt"])
    print(f"One core of {host.describe()}\n{table(rows)}")
    print(f"Our speed over Moonshine's, as a geometric mean: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
