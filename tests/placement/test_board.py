import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt import ConfigError, DelegateError, Recognizer
from edgestt.placement.board import detect, load_board, shipped_boards
from edgestt.placement.tuning import tuning_path
from edgestt.system import host
from edgestt.system.health import health_warnings
from edgestt.tflite.interpreter import is_installed
from tests.support.data import ROOT

RPI3 = (ROOT / "boards/rpi3.toml").read_text()
FLOATS = st.floats(allow_subnormal=False)  # On 32-bit ARM, loading the interpreter turns subnormals off.


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    monkeypatch.setattr(host, "ROOT", tmp_path)
    return write


@pytest.mark.parametrize(
    ("names", "profile"),
    [
        ("raspberrypi,3-model-b brcm,bcm2837", "rpi3"),
        ("raspberrypi,3-model-b-plus brcm,bcm2837", "rpi3"),
        ("raspberrypi,model-zero-2-w brcm,bcm2837", "rpi-zero2"),
        ("raspberrypi,4-model-b brcm,bcm2711", "rpi4"),
        ("raspberrypi,400 brcm,bcm2711", "rpi4"),
        ("raspberrypi,5-model-b brcm,bcm2712", "rpi5"),
        ("libretech,aml-s905x-cc amlogic,s905x amlogic,meson-gxl", "lepotato"),
        ("libretech,aml-s905x-cc-v2 amlogic,s905x amlogic,meson-gxl", "lepotato"),
        ("libretech,cc amlogic,s905x amlogic,meson-gxl", "lepotato"),
        ("pine64,rockpro64-v2.1 pine64,rockpro64 rockchip,rk3399", "rockpro64"),
        ("raspberrypi,3-model-bb brcm,bcm28370", "generic"),
    ],
)
def test_detection_from_the_device_tree(machine, names, profile):
    machine("proc/device-tree/compatible", "\0".join(names.split()) + "\0")
    assert detect().name == profile
    assert [board.name for board in shipped_boards() if board.is_this_machine()] == [profile]


@pytest.mark.parametrize(
    ("model", "profile"),
    [("3 Model B Plus Rev 1.3", "rpi3"), ("Zero 2 W Rev 1.0", "rpi-zero2"), ("400 Rev 1.0", "rpi4")],
)
def test_detection_in_a_container(machine, model, profile):
    machine("proc/cpuinfo", f"Serial\t\t: 0\nModel\t\t: Raspberry Pi {model}\n")
    assert detect().name == profile


def test_a_quota_limits_the_cores(machine, monkeypatch):
    monkeypatch.setattr(host.os, "sched_getaffinity", lambda _: range(4))
    machine("proc/self/cgroup", "0::/system.slice/ours\n")
    machine("sys/fs/cgroup/system.slice/ours/cpu.max", "max 100000\n")
    assert host.cores() == 4
    machine("sys/fs/cgroup/system.slice/cpu.max", "250000 100000\n")
    assert host.cores() == 2


def test_detection_from_dmi(machine):
    machine("sys/class/dmi/id/board_name", "UP-CHT01\n")
    assert detect().name == "up"


@pytest.mark.parametrize(
    ("right", "wrong", "named"),
    [
        ("threads = 4", "thread = 4", "settings.thread is not a key.*did you mean threads"),
        ("threads = 4", 'threads = "4"', "settings.threads must be a whole number"),
        ("threads = 4", "threads = 0", "settings.threads must be"),
        ("gigahertz = 1.2", "gigahertz = nan", "hardware.gigahertz must be"),
        ("gigahertz = 1.2", "", "hardware.gigahertz is missing"),
        ('name = "opencl"', 'name = "cuda"', "delegates.name must be one of"),
        ("version = 4", "version = 5", "upgrade edgestt"),
        ('decoder = ["native"', 'decoder = ["npu"', "placement.decoder must list"),
        ("passes = 2", "passes = 3", "settings.passes must be"),
        ("version = 4", "", "version is missing"),
        ("[match]", "[match", "not valid TOML"),
    ],
)
def test_a_mistake_names_its_key(tmp_path, right, wrong, named):
    (tmp_path / "my.toml").write_text(RPI3.replace(right, wrong))
    with pytest.raises(ConfigError, match=f"my.toml: .*{named}"):
        load_board(tmp_path / "my.toml")


@given(
    line=st.sampled_from([line for line in RPI3.splitlines() if " = " in line and "[" not in line]),
    value=st.recursive(st.booleans() | st.integers() | FLOATS | st.text(), st.lists),
)
def test_any_value_is_taken_or_refused_clearly(tmp_path_factory, line, value):
    path = tmp_path_factory.getbasetemp() / "any.toml"
    path.write_text(RPI3.replace(line, f"{line.split()[0]} = {json.dumps(value)}"))
    try:
        assert 1 <= load_board(path).threads <= 64
    except ConfigError as error:
        assert str(error).startswith(str(path))


@pytest.mark.default_model
def test_each_role_goes_to_the_first_delegate_in_its_list(tmp_path):
    lists = '{acoustic = ["tflite"], encoder = ["native"], decoder = ["opencl", "tflite"]}'
    (tmp_path / "my.toml").write_text(f'version = 3\ndelegates = [{{name = "native"}}]\nplacement = {lists}')
    if not is_installed():
        pytest.skip("there is no TFLite interpreter")
    placement = Recognizer(board=tmp_path / "my.toml").stream(live=False).partial().placement
    assert placement == {"encoder": "native", "acoustic": "tflite", "decoder": "tflite"}


def test_le_potato_rules_out_opencl():
    with pytest.raises(DelegateError, match="Mali-450"):
        Recognizer(board="lepotato", delegate="opencl")


@pytest.mark.default_model
def test_damaged_tuning_is_reported_and_passed_over(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    tuning_path().parent.mkdir()
    tuning_path().write_text("{")
    assert Recognizer(board="rpi3").delegate == "native"
    assert "tuning.json cannot be used" in caplog.text


def test_throttling_and_under_voltage_are_noticed(machine, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert health_warnings() == []
    machine("sys/class/hwmon/hwmon1/name", "rpi_volt\n")
    machine("sys/class/hwmon/hwmon1/in0_lcrit_alarm", "1\n")
    machine("sys/class/thermal/thermal_zone0/temp", "83200\n")
    machine("vcgencmd", "#!/bin/sh\necho throttled=0x40000\n")
    (tmp_path / "vcgencmd").chmod(0o755)
    found = health_warnings()
    assert all(
        part in each for part, each in zip(["under-voltage now", "throttling since boot", "83 C"], found, strict=True)
    )
