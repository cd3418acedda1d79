import shutil
import sys

import numpy as np
import pytest
import soundfile

from edgestt.evaluate.metrics import edit_distance
from edgestt.families.folder import load_folder
from edgestt.lm.estimate import estimate
from edgestt.lm.ngrams import START, vocabulary
from models.recipe.books import read_books
from models.recipe.mixture import mix, prune
from models.recipe.sentences import HeldOut
from tests.support.command import edgestt
from tests.support.data import CLIP, ROOT, SENTENCES, SPEECH, WORDS

VERBS = ("walked", "hurried", "sailed", "drove", "crept", "rode", "strolled")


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
    encode = ("cache", tmp_path, "--noise", SPEECH)
    assert (step(*encode), step(*encode)) == ("example-0-000000.json\n", "")
    train = ("train", tmp_path, "--hours", 0.02, "--threads", 2, "--start-from", ROOT / "models/en-small")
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
def test_untranscribed_speech_is_labelled_unless_it_is_held_out_or_not_speech(tmp_path):
    pytest.importorskip("ctranslate2", reason="the `train` extra is not installed")
    from models.recipe.features import read_shard

    (tmp_path / "clips").mkdir()
    for clip in (CLIP, SPEECH / "command.wav"):
        shutil.copy(clip, tmp_path / "clips")
    soundfile.write(tmp_path / "clips/hiss.wav", np.random.default_rng(0).uniform(-0.1, 0.1, 48_000), 16_000)
    (tmp_path / "scoring.txt").write_text("Please switch on the kitchen lights.")
    given = ("--model", ROOT / "models/en-small", "--exclude", tmp_path / "scoring.txt")
    assert "kept 1 of 3" in step("label", tmp_path, "found", tmp_path / "clips", *given)
    (example,) = read_shard(tmp_path / "features/training/found-model-labelled-000000.json")
    assert edit_distance(example.sentence.split(), WORDS.split()) <= 1
