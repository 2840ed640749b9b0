import json
import os
import shutil

import numpy as np
import pytest

from entroknn.model.folder import using_model
from entroknn.workflows.insight import explain_texts
from using import CHECKOUT, SHOP, snapshot


def generations(desk):
    return {path.name for path in (desk.model / "generations").iterdir()}


def test_a_model_is_json_and_plain_arrays(shop):
    for path in filter(os.path.isfile, shop.model.rglob("*")):
        if path.suffix == ".json":
            assert json.loads(path.read_bytes())["format"] == 1
        else:
            assert np.load(path, mmap_mode="r", allow_pickle=False).dtype.kind in "biuf"


def test_info_shows_label_lists_and_pins(desk):
    rows = '{"text": "手机", "label": ["a", "b"], "pinned": true}\n{"text": "果汁", "label": "b"}'
    desk.run("train", desk.write("train.jsonl", rows), "-k", 7)
    facts = desk.json("info")
    assert (facts["rows"], facts["pinned_rows"], facts["labels"]) == (2, 1, {"a": 1, "b": 2})
    assert (facts["settings"]["k"], set(facts["versions"])) == (7, {"rjieba", "unicode"})
    assert facts["fingerprint"] in desk.run("info").stdout


def test_only_the_previous_generation_is_kept(desk):
    names = []
    for k in 1, 2, 3, 3:
        desk.train(SHOP, "-k", k)
        names.append(desk.generation().name)
    assert generations(desk) == set(names[1:])


def test_a_generation_in_use_outlives_its_replacements(shop):
    with using_model(shop.model) as model:
        shop.train([("x", "手机")])
        shop.train([("y", "手机")])
        assert explain_texts(model, ["手机"], 1)[0]["label"] == "数码"
    shop.train([("z", "手机")])
    assert model.generation.name not in generations(shop)


@pytest.mark.parametrize("runner", ["inline", "local"])
def test_a_failed_training_reports_its_cause_and_leaves_the_model(shop, runner):
    before = snapshot(shop.model)
    result = shop.train([("7", "a", "！"), ("8", "b", "？")], "--runner", runner, expect=1)
    assert "No training text has a word" in result.stderr
    assert snapshot(shop.model) == before


def test_a_failed_first_training_leaves_nothing(desk):
    assert "No training text has a word" in desk.train([("a", "！")], expect=1).stderr
    assert not desk.model.exists()


@pytest.mark.parametrize("name", ["thesis.txt", "generations/thesis.txt"])
def test_some_other_folder_is_refused(desk, name):
    (desk.model / name).parent.mkdir(parents=True)
    (desk.model / name).write_text("mine")
    assert "left alone" in desk.train(SHOP, expect=1).stderr
    assert snapshot(desk.model) == {name: b"mine"}


def test_a_format_from_the_future_is_neither_read_nor_replaced(shop):
    pointer = shop.model / "entroknn.json"
    pointer.write_text(pointer.read_text().replace('"format": 1', '"format": 99'))
    for result in shop.run("info", expect=1), shop.train(SHOP, expect=1):
        assert all(part in result.stderr for part in ["entroknn.json", "format 99", "Upgrade"])


@pytest.mark.parametrize("name", ["shards/00000/index/postings.values.npy", "manifest.json"])
def test_a_cut_off_file_is_named_and_training_again_mends_it(shop, name):
    path = shop.generation() / name
    path.write_bytes(path.read_bytes()[:-3])
    result = shop.run("classify", shop.queries(["手机"]), "--output", shop.output, expect=1)
    assert name in result.stderr
    assert "train it again" in result.stderr
    shop.train(SHOP)
    assert shop.labels(["手机"]) == ["数码"]


def test_a_model_of_format_1_opens_whole(desk):
    """The archive holds a model of scripts/sample/train.tsv. A later format must still pass this test."""
    shutil.unpack_archive(CHECKOUT / "tests/models/format-1.zip", desk.model)
    assert desk.json("info")["rows"] == 240
    assert desk.json("evaluate", CHECKOUT / "scripts/sample/test.tsv")["accuracy"] > 0.8
    desk.run("update", "--add", desk.labelled([("新", "龘靐")]), "--allow-new-labels")
    assert desk.json("explain", "龘靐")["label"] == "新"
    assert desk.json("info")["rows"] == 241
