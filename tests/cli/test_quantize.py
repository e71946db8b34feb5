"""`mxfront quantize`."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.cli.conftest import DIGITS


def test_the_report_is_of_held_out_examples_and_the_result_predicts(cli, digits):
    lines = cli("quantize", "digits", DIGITS / "held_out.npz", "-o", "small", "--mode", "full")
    assert "Calibrated on 362 examples" in lines
    assert "Compared with float32 on 88 examples that were held out" in lines
    name, _, change, _, same = lines[-1].split()
    assert (name, same) == ("softmax_output", "100.0%")
    assert 0 < float(change) < 0.1
    assert Path("small-0000.params").stat().st_size < Path("digits-0020.params").stat().st_size / 2
    np.testing.assert_allclose(cli.output("small", "x.npy"), digits, atol=0.05)


def test_a_folder_of_pictures(cli, digits):
    Path("pictures/more").mkdir(parents=True)
    Path("pictures/notes.txt").touch()
    for i, picture in enumerate(np.load("x.npy")):
        cv2.imwrite(f"pictures/more/{i}.png", (picture[0] * 15).astype(np.uint8))
    options = "--scale", "1/15", "--calibration", "naive", "--exclude", "dense"
    lines = cli("quantize", "digits", "pictures", "-o", "small", *options)
    assert "Compared with float32 on the same 3 examples, which are too few to trust" in lines
    assert "dense_weight_quantize" not in Path("small-symbol.json").read_text()
    np.testing.assert_allclose(cli.output("small", "x.npy"), digits, atol=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x.npy -o digits", "overwrite the model's own"),
        ("x.npy -o other", "other-0003.params belongs to another model"),
        ("x.npy -o small.onnx", "start of two files' names"),
        ("x.npy -o no/small", "no folder"),
        ("x.npy -o small --exclude nothing", "no layer nothing"),
        ("x.npy nan.npy -o small", "finite"),
        ("x.npy missing.npy -o small", "missing.npy"),
        ("empty -o small", "holds no pictures"),
    ],
)
def test_a_failure_changes_no_file(cli, digits, arguments, message):
    np.save("nan.npy", np.load("x.npy") * np.nan)
    Path("empty").mkdir()
    for name in ("other-0003.params", "small-symbol.json"):
        Path(name).write_text("old")
    files = lambda: {x: x.read_bytes() for x in Path().iterdir() if x.is_file()}  # noqa: E731
    before = files()
    assert message in cli.fails("quantize", "digits", *arguments.split())
    assert files() == before
