"""Lay clips out as the encoder's input, in the very windows that the product uses.

The product encodes one window after another, with a cache. Here all of a clip's windows stand in one sequence, and a
mask lets each row attend to its own window and to the rows that the cache would hold.
"""

from dataclasses import dataclass

import numpy as np

from edgestt.features import logmel
from edgestt.features.windows import BLOCKS_PER_STEP, LEAD, LONGEST_RUN, Window, Windower, WindowShape
from models.recipe.design import LOOK_AHEAD, STRIDE

# One row of the encoder's input. A row that enters the cache has a `slot` there, and -1 otherwise. Beside its own
# window, a row attends to the slots from `first_slot` up to `slot_stop`.
ROW = np.dtype([(name, np.int32) for name in ("spectrum", "position", "window", "slot", "first_slot", "slot_stop")])


@dataclass(frozen=True)
class Example:
    """`step_frames` holds the first encoder frame that each of the LSTM's steps reads."""

    sentence: str
    spectra: np.ndarray
    rows: np.ndarray
    step_frames: np.ndarray

    @property
    def steps(self) -> int:
        return len(self.step_frames)


def _windows(shape: WindowShape, samples: np.ndarray) -> list[Window]:
    windower = Windower(shape, LOOK_AHEAD)
    windows = [*windower.push(samples), *windower.finish()]
    if shape.silence:
        silence = np.zeros(shape.silence * logmel.BLOCK_SAMPLES, np.float32)
        windows.insert(0, Window(silence, start=shape.silence, stop=shape.silence, position=0))
    return windows


def lay_out(shape: WindowShape, samples: np.ndarray, sentence: str) -> Example:
    spectra, all_rows, step_frames = [], [], []
    peaks: list[float] = []
    spectrum_count = row_count = run_slot = 0
    for number, window in enumerate(_windows(shape, samples)):
        levels, peak = logmel.spectrogram(window.samples, peaks)
        peaks = [peak, *peaks][: shape.remembered_windows]
        lead = LEAD if window.position else 0
        if not window.position:
            run_slot += 2 * LONGEST_RUN  # A fresh start sees no earlier slot.
        blocks = np.arange(len(window.samples) // logmel.BLOCK_SAMPLES - lead)
        rows = np.empty(len(blocks), ROW)
        rows["spectrum"] = spectrum_count + 2 * (blocks + lead)
        rows["position"] = window.position + blocks
        rows["window"] = number
        rows["slot"] = np.where(blocks < window.stop, run_slot + rows["position"], -1)
        rows["first_slot"] = run_slot + max(0, window.position - shape.memory)
        rows["slot_stop"] = run_slot + window.position
        step_frames.append((row_count + np.arange(window.start, window.stop, BLOCKS_PER_STEP)) // STRIDE)
        spectra.append(levels.astype(np.float16))
        all_rows.append(rows)
        spectrum_count += len(levels)
        row_count += len(rows)
    return Example(sentence, np.concatenate(spectra), np.concatenate(all_rows), np.concatenate(step_frames))


@dataclass(frozen=True)
class Batch:
    """Examples padded to one length. Rows of padding are a window of their own."""

    sentences: list[str]
    steps: list[int]
    spectra: np.ndarray
    rows: np.ndarray
    step_frames: np.ndarray

    @classmethod
    def of(cls, examples: list[Example]) -> "Batch":
        return cls(
            sentences=[each.sentence for each in examples],
            steps=[each.steps for each in examples],
            spectra=_padded([each.spectra for each in examples], filling=0),
            rows=_padded([each.rows for each in examples], filling=(0, 0, -1, -1, 0, 0)),
            step_frames=_padded([each.step_frames for each in examples], filling=0),
        )


def _padded(arrays: list[np.ndarray], filling: int | tuple[int, ...]) -> np.ndarray:
    padded = np.empty((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), arrays[0].dtype)
    for line, array in zip(padded, arrays, strict=True):
        line[: len(array)] = array
        line[len(array) :] = filling
    return padded
