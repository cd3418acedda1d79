import numpy as np

from edgestt.families.load import load_model
from edgestt.tflite.interpreter import Interpreter
from tests.support.data import samples


def test_mfccs_equal_the_graphs_own(trained_coqui):
    frames = (samples()[: 512 * 60] / 32768).astype(np.float32).reshape(-1, 512)
    frames[0] = 0
    graph = Interpreter(trained_coqui, 1)
    expected = np.concatenate([graph({"input_samples": frame}, ["mfccs"])[0] for frame in frames])
    np.testing.assert_allclose(load_model(trained_coqui).features.transform(frames), expected, atol=1e-3)
