import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from edgestt.evaluate.metrics import edit_distance
from edgestt.families.averaging import split_after_layer, with_averaged_pairs
from edgestt.families.folder import load_folder
from edgestt.families.load import load_model
from edgestt.features.windows import Windower
from edgestt.lm.estimate import estimate
from edgestt.lm.ngrams import START, vocabulary
from edgestt.network.layers import Dense, Matrix, Residual
from edgestt.network.reference import run_reference
from edgestt.pipeline.encoder import Memory
from edgestt.pipeline.frontend import EncoderFrontend
from edgestt.placement.board import load_board
from edgestt.placement.placement import Placement
from models.recipe.books import read_books
from models.recipe.corpora import read_manifest
from models.recipe.design import AVERAGE_PAIRS_AFTER, FILE_WINDOWS, LIVE_WINDOWS, LOOK_AHEAD, STRIDE
from models.recipe.examples import Batch, lay_out
from models.recipe.mixture import mix, prune
from models.recipe.sentences import HeldOut
from tests.support.command import edgestt
from tests.support.data import CLIP, ROOT, SENTENCES, SPEECH, WORDS

VERBS = ("walked", "hurried", "sailed", "drove", "crept", "rode", "strolled")


def silenced(attention):
    nothing = Dense(Matrix.quantise(0 * attention.output.matrix.floats()), 0 * attention.output.bias)
    return replace(attention, output=nothing)


def step(name, *arguments):
    return edgestt(*arguments, command=[sys.executable, "-m", f"models.recipe.{name}"], cwd=ROOT).stdout


def test_scoring_sentences_are_held_out():
    held_out = HeldOut([SPEECH / "manifest.tsv"])
    assert WORDS in held_out and f"oh {WORDS} too" in held_out and WORDS.partition(" ")[2] not in held_out


def test_a_manifest_holds_out_its_sentences_even_without_their_audio(tmp_path):
    (tmp_path / "scoring.tsv").write_text("path\tsentence\ngone.wav\tMr. Brown, go!\n")
    (tmp_path / "tuning.txt").write_text("stop\nlights on\n")
    held_out = HeldOut([tmp_path / "scoring.tsv"], [tmp_path / "tuning.txt"])
    assert [each in held_out for each in ("mister brown go", "lights on", "stop")] == [True, True, False]


def test_books_lose_their_wrappers_and_come_once_and_never_if_scoring_speech_reads_them(tmp_path):
    def story(hero):
        return [f"{hero} {verb} all the way down and then {hero} {verb} back to the harbour again" for verb in VERBS]

    (tmp_path / "scoring.txt").write_text("\n".join([*story("ann")[:5], story("bob")[0]]))
    files = {
        "read.txt": ". ".join(story("ann")),
        "plain.txt": f"Title.\n*** START OF THIS ***\n{'. '.join(story('bob'))}\n*** END OF THIS ***\nTerms.",
        "twin.txt": "! ".join(story("bob")).upper(),
        "tei.xml": '<TEI xmlns="t"><p>Notes</p><body><p>One <hi>fine</hi>\n\nday.</p><p>Two</p></body></TEI>',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    books = read_books([tmp_path / name for name in files], HeldOut([tmp_path / "scoring.txt"]))
    assert list(books) == [story("bob")[1:], ["one fine day", "two"]]


def test_a_mixed_and_pruned_model_is_still_a_distribution():
    texts = list(SENTENCES.values())
    words = vocabulary(" ".join(texts).split())
    model = prune(mix([(estimate(texts[:3], words, 3), 0.7), (estimate(texts[2:], words, 3), 0.3)]), 40, 15)
    assert [len(level.keys) for level in model.levels[1:]] == [40, 15]
    for history in [*model.ngrams(3)[:, :2], [words["he"], words["he"]]]:
        following = [[*history, index] for word, index in words.items() if word != START]
        assert (10 ** model.score(np.array(following))).sum() == pytest.approx(1, abs=1e-3)


@pytest.mark.default_model
def test_the_recipe_runs_from_a_corpus_to_a_model_and_resumes(tmp_path):
    pytest.importorskip("torch", reason="the `train` extra is not installed")
    (tmp_path / "scoring.tsv").write_text(f"path\tsentence\n{CLIP}\t{WORDS}\n")
    assert "1 dropped" in step("prepare", tmp_path, "example", SPEECH, "--exclude", tmp_path / "scoring.tsv")
    train = ("train", tmp_path, "--noise", SPEECH, "--minutes", 0.001, "--start-from", ROOT / "models/en-small")
    assert "loss" in step(*train) and step(*train) == ""
    step("export", tmp_path / "checkpoint.pt", tmp_path / "mine")
    trained, shipped = (
        load_folder(each).acoustic.layers[1].recurrent.floats()
        for each in (tmp_path / "mine", ROOT / "models/en-small")
    )
    assert 0 < np.linalg.norm(trained - shipped) < 0.05 * np.linalg.norm(shipped)
    biases = [load_folder(each).acoustic.layers[-1].bias for each in (tmp_path / "mine", ROOT / "models/en-small")]
    np.testing.assert_allclose(*biases, atol=0.01)


@pytest.mark.default_model
def test_distillation_lowers_its_loss_and_exports_what_it_trained(tmp_path):
    torch = pytest.importorskip("torch", reason="the `train` extra is not installed")
    from models.recipe import distil
    from models.recipe.encoder import whisper_encoder

    encoder = whisper_encoder("en-small")
    lower, upper = split_after_layer(encoder, AVERAGE_PAIRS_AFTER)
    examples = list(distil.teacher_examples(encoder, [CLIP] * 12, noise=SPEECH, hours=1))
    student = distil.Student(upper, encoder.outputs)
    with torch.no_grad():
        before = student(examples[:1])
    distil.train(student, examples, epochs=4)
    with torch.no_grad():
        after = student(examples[:1])
    assert (after - examples[0].wanted).norm() < (before - examples[0].wanted).norm()

    adapted = with_averaged_pairs(encoder, AVERAGE_PAIRS_AFTER, student.export(tmp_path))
    pass_through = Residual((silenced(upper[0].layers[1]),))  # Pairs may be averaged only after an attention.
    exported = replace(adapted, inputs=encoder.outputs, layers=(pass_through, *adapted.layers[len(lower) :]))
    found = run_reference(exported, examples[0].rows.float().numpy(), exported.initial_state()).values
    assert np.linalg.norm(found - after.numpy()) < 0.1 * (after - before).norm()


@pytest.mark.default_model
def test_untranscribed_speech_is_labelled_unless_it_is_held_out_or_not_speech(tmp_path):
    (tmp_path / "clips").mkdir()
    for clip in (CLIP, SPEECH / "command.wav"):
        shutil.copy(clip, tmp_path / "clips")
    soundfile.write(tmp_path / "clips/hiss.wav", np.random.default_rng(0).uniform(-0.1, 0.1, 48_000), 16_000)
    (tmp_path / "scoring.txt").write_text("Please switch on the kitchen lights.")
    given = ("--exclude", tmp_path / "scoring.txt")
    assert "kept 1 of 3" in step("label", tmp_path, "found", tmp_path / "clips", *given)
    (example,) = read_manifest(tmp_path / "training/found-model-labelled.tsv")
    assert edit_distance(example.sentence.split(), WORDS.split()) <= 1


@pytest.mark.default_model
@pytest.mark.parametrize("shape", [FILE_WINDOWS, LIVE_WINDOWS, replace(LIVE_WINDOWS, chunk=28)])
def test_training_sees_the_frames_that_the_product_encodes(shape):
    pytest.importorskip("torch", reason="the `train` extra is not installed")
    from models.recipe.encoder import NativeEncoder, TorchEncoder

    model = load_model("en-small")
    encoder = EncoderFrontend(model.features, Placement(model, load_board("generic"), "native", threads=1)).encoder
    samples = np.tile(soundfile.read(CLIP, dtype="float32")[0], 6)[: 16 * 16_000]  # Past a fresh start of the memory.
    windower, memory, expected = Windower(shape, LOOK_AHEAD), Memory(), []
    for window in [*windower.push(samples), *windower.finish()]:
        frames, memory = encoder.follow(window, shape, memory)
        expected.append(frames[window.start // STRIDE : window.stop // STRIDE])
    batch = Batch.of([lay_out(shape, samples, ""), lay_out(shape, samples[:9000], "")])
    for frozen in (NativeEncoder(encoder.network), TorchEncoder(encoder.network, "cpu")):
        found = frozen(batch)[0, batch.step_frames[0]].numpy()
        assert np.linalg.norm(found - np.concatenate(expected)) < 0.05 * np.linalg.norm(found)  # Rounding gives 0.035.
