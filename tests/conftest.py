import importlib.util
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

import edgestt
from edgestt.families import catalogue
from edgestt.families.load import load_model
from edgestt.features import logmel
from edgestt.pipeline.frontend import EncoderFrontend
from edgestt.placement.board import load_board
from edgestt.placement.placement import Placement
from edgestt.system.files import cache_folder
from tests.support import data
from tests.support.command import EMULATED
from tests.support.networks import write_coqui_file

USERS_CACHE = cache_folder()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def missing(reason):
    (pytest.fail if os.environ.get("CI") == "true" and not EMULATED else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def only_the_quick_part_under_emulation(monkeypatch):
    if EMULATED:
        monkeypatch.setattr(logmel, "patches", lambda *args: pytest.skip("the encoder is too slow under emulation"))


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """The user's cache supplies Whisper's parts, when a test first wants them. Nothing else of theirs is used."""
    cache = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EDGESTT_CACHE", str(cache))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield cache


@pytest.fixture(scope="session")
def whole_folder(private_folders):
    """The default model as a folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EDGESTT_CACHE", str(USERS_CACHE))
        whole = catalogue.get(catalogue.DEFAULT)
    return shutil.copytree(whole, private_folders / "models" / whole.name, dirs_exist_ok=True)


@pytest.fixture(autouse=True)
def default_model(request):
    """Only the tests in a module that is marked so, or that use a recognizer, cause its download."""
    if request.node.get_closest_marker("default_model"):
        request.getfixturevalue("whole_folder")


@pytest.fixture(scope="session")
def shared():
    if not data.SHARED.is_dir():
        missing("the shared folder of real speech and scorers is not beside this checkout")
    return data.SHARED


@pytest.fixture(scope="session")
def needs():
    return lambda program: (not EMULATED and shutil.which(program)) or missing(f"{program} is not installed")


@pytest.fixture(scope="session")
def kenlm():
    if sys.version_info >= (3, 13):
        pytest.skip("kenlm does not build on Python 3.13")
    return importlib.import_module("kenlm") if importlib.util.find_spec("kenlm") else missing("kenlm is not installed")


@pytest.fixture(scope="session")
def opencl():
    from edgestt.delegates.opencl.devices import all_devices

    try:
        return all_devices()[0]
    except edgestt.DelegateError as error:
        missing(f"{error} (Debian's pocl-opencl-icd will do)")


@pytest.fixture(scope="session")
def cached_model():
    """Gives a model's folder. It is kept in the user's cache, like the default model."""
    if EMULATED:
        pytest.skip("there is no network under emulation")

    def folder(name):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("EDGESTT_CACHE", str(USERS_CACHE))
            return catalogue.get(name)

    return folder


@pytest.fixture(scope="session")
def tiny_folder(cached_model):
    return cached_model("whisper-tiny")


@pytest.fixture(scope="session")
def frontend(whole_folder):
    model = load_model(whole_folder)
    return EncoderFrontend(model.features, Placement(model, load_board("generic")))


@pytest.fixture(scope="session")
def encoder(frontend):
    return frontend.encoder


@pytest.fixture(scope="session")
def recognizer(whole_folder):
    return edgestt.Recognizer()


@pytest.fixture(scope="session")
def one_pass(whole_folder):
    return edgestt.Recognizer(passes=1)


@pytest.fixture(scope="session")
def small_coqui(tmp_path_factory):
    return write_coqui_file(tmp_path_factory.mktemp("models") / "small.tflite")


@pytest.fixture(scope="session")
def trained_coqui():
    if EMULATED:
        pytest.skip("a full-size model is too slow under emulation")
    return data.trained_coqui_model()


@pytest.fixture(scope="session")
def two_tracks(needs, tmp_path_factory):
    """A film whose first audio track is silent."""
    path = tmp_path_factory.mktemp("film") / "film.mkv"
    inputs = ["-f", "lavfi", "-t", "3", "-i", "anullsrc", "-i", data.CLIP, "-map", "0", "-map", "1"]
    subprocess.run([needs("ffmpeg"), "-v", "error", *inputs, "-c:a", "flac", path], check=True)
    return path
