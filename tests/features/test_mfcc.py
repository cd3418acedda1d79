import numpy as np

from edgestt.families.default import ready_encoder
from edgestt.families.load import load_model
from edgestt.pipeline.encoder import Encoder
from edgestt.tflite.interpreter import Interpreter, runtime
from tests.support.data import samples


def test_mfccs_equal_the_graphs_own(trained_coqui):
    frames = (samples()[: 512 * 60] / 32768).astype(np.float32).reshape(-1, 512)
    frames[0] = 0
    graph = Interpreter(trained_coqui, 1)
    expected = np.concatenate([graph({"input_samples": frame}, ["mfccs"])[0] for frame in frames])
    np.testing.assert_allclose(load_model(trained_coqui).front_end.start(1)(frames), expected, atol=1e-3)


def test_xnnpack_takes_every_product_of_the_encoder_where_it_can():
    encoder = Encoder(ready_encoder(), 1)
    assert encoder(np.zeros(32_000, np.float32)).shape == (100, 512)
    assert (encoder.interpreter.products_outside_xnnpack() == 0) == runtime().has_xnnpack_products
