import numpy as np
import pytest

from edgestt.families.lora import with_lora
from edgestt.system.archive import write_archive
from models.recipe.corrections import corrected
from tests.support.data import CLIP, WORDS


@pytest.mark.parametrize(
    ("own", "transcript", "wanted"),
    [
        ("Turn of the lights, please.", "turn off the lights please", "Turn off the lights, please."),
        ("Set it to 50%.", "set it to fifty percent", "Set it to 50%."),
        ("A timer for 50 minutes.", "a timer for fifteen minutes", "A timer for 15 minutes."),
        ("Paws the music.", "pause the music", "Pause the music."),
        ("We met Mr. Brawn there.", "we met mister brown there", "We met Mr. Brown there."),
        ("Is it open?", "is it open now", "Is it open now?"),
        ("The door is shut.", "now the door is shut", "Now the door is shut."),
        ("And the door is shut.", "the door is shut", "The door is shut."),
        ("", "stop", "stop"),
        ("Then eye left.", "then i left", "Then I left."),
    ],
)
def test_a_transcript_corrects_the_words_and_leaves_the_style(own, transcript, wanted):
    assert corrected(own, transcript) == wanted


@pytest.fixture(scope="module")
def listener(whole_folder):
    pytest.importorskip("torch", reason="the `train` extra is not installed")
    from models.recipe.decoder_examples import Listener

    return Listener(str(whole_folder))


def test_speech_that_is_not_its_transcript_gives_no_example(listener):
    from models.recipe.augment import load

    assert listener.example(load(CLIP), "switch off the porch light", names=[]) is None


def test_the_student_starts_as_whisper_learns_a_word_and_exports_it(listener, whole_folder, tmp_path):
    import torch

    from models.recipe import finetune
    from models.recipe.augment import load
    from models.recipe.encoder import whisper_decoder

    def chosen(decoder_student):
        with torch.no_grad():
            return decoder_student.logits([example], torch.arange(decoder.embeddings.outputs)).argmax(dim=1).tolist()

    decoder = whisper_decoder(whole_folder)
    example = listener.example(load(CLIP), WORDS.replace("made", "maid"), names=["Dashwood"])
    torch.manual_seed(0)
    student = finetune.Student(decoder)
    assert chosen(student) == example.likeliest[:, 0].tolist()
    assert " maid " not in decoder.tokenizer.decode(chosen(student)[:-1])

    finetune.train(student, [example] * 20, epochs=6, rate=0.01, true_share=1.0)
    write_archive(tmp_path / "lora.npz", student.export(strength=1.0))
    exported = finetune.Student(with_lora(decoder, tmp_path / "lora.npz"))
    assert np.array_equal(chosen(exported), example.tokens[-len(example.likeliest) :])

    resumed = finetune.Student(decoder)
    resumed.start_from(student.export(strength=0.5), strength=0.5)
    assert np.array_equal(chosen(resumed), chosen(exported))


def test_the_subspace_keeps_what_the_logits_depend_on():
    pytest.importorskip("torch", reason="the `train` extra is not installed")
    from models.recipe.subspace import fitted

    chance = np.random.default_rng(0)
    states = chance.normal(3, [30, 1, 1, 0.01], size=(500, 4))  # The widest direction is one that no logit reads.
    weights = chance.normal(0, [0, 1, 1, 1], size=(200, 4))
    subspace = fitted(states, weights, rank=2)
    near = subspace.mean + (states - subspace.mean) @ (subspace.up @ subspace.down).T
    assert np.std((near - states) @ weights.T) < 0.1 * np.std(states @ weights.T)
