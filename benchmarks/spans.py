"""A program for the simulator of ARM cycles. Its spans are the start, the reading of the clips, and each clip.

The simulator's Python has edgestt and onnxruntime, but not this folder. Run it once beforehand, to fill the caches.
"""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def _mark() -> None:
    os.getpgid(0)


def _engine(args: argparse.Namespace) -> Callable[[Any], str]:
    if args.model.endswith(".onnx"):
        from benchmarks.parakeet import OnnxEncoder

        return OnnxEncoder(Path(args.model))
    if Path(args.model, "encoder_model.ort").exists():
        from benchmarks.moonshine_engine import Moonshine

        return Moonshine(Path(args.model))
    from edgestt import Recognizer

    recognizer = Recognizer(args.model, board=args.board, threads=1)
    return lambda samples: recognizer.transcribe(samples, sample_rate=16_000, live=args.live).written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="one of ours, Moonshine's folder, or the .onnx file of benchmarks.parakeet")
    parser.add_argument("clips", type=Path, nargs="*")
    parser.add_argument("--board", default="rpi3")
    parser.add_argument("--live", action="store_true")
    args = parser.parse_intermixed_args()

    sys.path.append(str(Path(__file__).parents[1]))
    _mark()
    engine = _engine(args)
    _mark()
    from benchmarks.contest import pcm

    for samples in list(map(pcm, args.clips)):
        _mark()
        print(engine(samples))
    _mark()


if __name__ == "__main__":
    main()
