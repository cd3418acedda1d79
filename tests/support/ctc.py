"""CTC probabilities as a perfect acoustic model would give them."""

import math

import numpy as np

from edgestt import Endpoints
from edgestt.decoding.settings import DecodingSettings
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import Speller
from tests.support.networks import LETTERS

ENGLISH = Alphabet.of(LETTERS)
SPELLER = Speller("en", ENGLISH)


def spoken(text, alphabet=ENGLISH, doubt=1e-5):
    """Frames in which each letter is heard, and then a blank."""
    labels = alphabet.spell(text)
    frames = np.full((2 * len(labels), len(alphabet.labels) + 1), doubt)
    frames[::2][np.arange(len(labels)), labels] = frames[1::2, -1] = 1
    return frames / frames.sum(axis=1, keepdims=True)


def decoding_settings(alphabet=ENGLISH, width=32, **vocabulary):
    return DecodingSettings(Vocabulary(alphabet, SPELLER, **vocabulary), 0.02, width, Endpoints(math.inf, math.inf))
