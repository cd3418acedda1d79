"""What the decoder may write, against transformers' tokenizer and the model's own list."""

import numpy as np
import pytest

from edgestt.decoding.attention.suppression import suppress_mask
from edgestt.families.load import load_model

TEXTS = [
    'She said, "An iced latte; it costs $4.50 \u2013 20% off at 9:30."',
    "Write to ann@example.org, or see example.org/help & call +44 20 7946.",
    "\u201eGr\u00fc\u00df Gott\u201c, \u00abbonjour\u00bb, \u00bfqu\u00e9 tal? l\u2019\u00e9t\u00e9",
    "\u0986\u09ae\u09bf \u09ad\u09be\u09b2\u09cb \u0a2e\u0a48\u0a02 \u0a20\u0a40\u0a15",  # Bengali, Punjabi.
    "\u0ab9\u0ac1\u0a82 \u0c28\u0c47\u0c28\u0c41 \u0d1e\u0d3e\u0d7b",  # Gujarati, Telugu, Malayalam.
    "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645",  # Persian, with a non-joiner.
    "\u4ed6\u8bf4\u300c\u4f60\u597d\u300d\u3002",
]


@pytest.fixture(scope="module")
def tokenizer(tiny_folder):
    return load_model(tiny_folder).load_decoder().tokenizer


def test_notes_on_sounds_cannot_begin(tokenizer):
    mask = suppress_mask(tokenizer)
    for note in (" [MUSIC]", " (laughs)", " >> Hello", " \u266a", " *sighs*"):
        assert mask[tokenizer.encode(note)].min() < 0, note


@pytest.mark.slow
def test_ordinary_text_can_be_written_and_the_rest_of_whispers_list_is_kept(tokenizer):
    transformers = pytest.importorskip("transformers")
    theirs, mask = transformers.AutoTokenizer.from_pretrained("openai/whisper-tiny"), suppress_mask(tokenizer)
    for text in TEXTS:
        tokens = theirs.encode(f" {text}", add_special_tokens=False)
        assert tokenizer.decode(tokens) == f" {text}" and not mask[tokens].any(), text
    listed = np.array(transformers.GenerationConfig.from_pretrained("openai/whisper-tiny").suppress_tokens)
    listed = listed[listed < len(tokenizer.pieces)]
    let_through = {tokenizer.decode([token]).strip() for token in listed[mask[listed] == 0]}
    assert let_through <= {*'"+/:;@\u300c\u300d\u300e\u300f', ""}
