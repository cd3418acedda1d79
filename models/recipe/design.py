"""The choices that the training batches, the network and the exported model must agree on."""

from dataclasses import replace

from edgestt.features.windows import WindowShape

ALPHABET = " abcdefghijklmnopqrstuvwxyz'"
BLANK = len(ALPHABET)
SCORER = "english.scorer"

FILE_WINDOWS = WindowShape(before=74, chunk=500, after=50)
LIVE_WINDOWS = WindowShape(before=0, chunk=56, after=16, memory=280, silence=56)
ONE_PASS_AFTER = 24  # With no second pass, the LSTM's text is final, and more context is worth its delay.

# How often training meets each shape. A clip that is encoded whole is what a window between two pauses holds.
WHOLE_CLIP = WindowShape(before=74, chunk=900, after=50)
TRAINING_WINDOWS = {
    WHOLE_CLIP: 0.35,
    FILE_WINDOWS: 0.1,
    LIVE_WINDOWS: 0.3,
    replace(LIVE_WINDOWS, chunk=40): 0.12,
    replace(LIVE_WINDOWS, chunk=28): 0.13,
}

# The encoder frames that one step reads. The later ones lie in the window's context, so they add no delay.
OFFSETS = (0, 1, 2, 3)
LOOK_AHEAD = 6  # In blocks.

AVERAGE_PAIRS_AFTER = 2  # The encoder's layer.
STRIDE = 2  # Blocks to an encoder frame.

LSTM_LAYERS = 2
RELU_CAP = 20.0

# The network has learned which labels are common, and so has the scorer. Counted twice, that favours short words with
# common letters, so after training the outputs are divided by a power of each label's share of the frames.
PRIOR_POWER = 0.4
LOG_PRIORS = (  # Natural logs of the mean outputs on the tuning sets, in the alphabet's order; the blank is last.
    *(-2.4, -3.5, -5.1, -4.5, -4.1, -3.1, -4.7, -4.9, -3.8, -3.6, -8.3, -6.0, -4.1, -4.6, -3.5),
    *(-3.5, -4.9, -7.4, -3.4, -3.6, -3.4, -4.5, -5.5, -4.8, -6.8, -4.8, -9.5, -8.1, -0.7),
)
