import numpy as np
import pytest

from edgestt import ModelError
from edgestt.decoding.tokens.decoder import NextTokens


def test_the_highest_token_keeps_its_number_and_one_more_is_refused():
    logits, is_allowed = np.arange(65_537, dtype=np.float32), np.ones(65_537, bool)
    assert NextTokens.of(logits[:-1], end=0, is_allowed=is_allowed).likeliest(1) == [65_535]
    with pytest.raises(ModelError, match="65,537 tokens"):
        NextTokens.of(logits, end=0, is_allowed=is_allowed)
