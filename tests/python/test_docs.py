"""The manual's examples run as they are printed, one after the other."""

import json
import re
import shutil
from pathlib import Path

import pytest

import itemsim

DOCS = Path(__file__).parents[2] / "docs"
README = "../README.md"
GPU_MARK = "# needs a GPU"


@pytest.fixture(autouse=True)
def folder_with_a_log(log_path, tmp_path, monkeypatch):
    shutil.copy(log_path, tmp_path / "ratings.csv")
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)


def run_examples(page, names, gpu=False):
    examples = blocks(page, "python")
    assert examples
    for number, example in enumerate(examples, 1):
        if gpu or GPU_MARK not in example:
            exec(compile(example, f"{page}, example {number}", "exec"), names)


def test_the_readme_shows_what_its_example_prints(capsys):
    run_examples(README, {})
    assert [capsys.readouterr().out] == blocks(README, "text")


@pytest.mark.parametrize("page", ["python.md", "next-item.md"])
def test_python(page):
    run_examples(page, {})


@pytest.mark.skipif(bool(itemsim.gpu_obstacle()), reason="no GPU")
def test_python_with_a_gpu():
    pytest.importorskip("cupy")
    run_examples("python.md", {}, gpu=True)


def test_spark(spark, tmp_path):
    run_examples("spark.md", {"spark": spark, "folder": str(tmp_path)})
    itemsim.similarity("ratings.csv", measure="swing", k=50).save("expected.json")
    found, expected = (json.loads(Path(name).read_text()) for name in ("neighbors.json", "expected.json"))
    assert found == {item: neighbors for item, neighbors in expected.items() if neighbors}
