import math

import pytest

from entroknn.model.folder import using_model


def weight_of(desk, word):
    with using_model(desk.model) as model:
        (position,) = model.weights.vocabulary.find(model.analyser.count([word], rich=False).columns)
        return float(model.weights.weights[position])


@pytest.mark.parametrize(("weighting", "expected"), [("entropy", 0.418781), ("balanced-entropy", 0.488892)])
def test_published_check_values(desk, weighting, expected):
    rows = [("A", "t " * 213 + "x " * (120_219 - 213)), ("B", "t " * 144 + "y " * (12_408 - 144))]
    desk.train(rows, "--weighting", weighting)
    assert weight_of(desk, "t") == pytest.approx(expected, abs=1e-6)


def test_tfidf(desk):
    desk.train([("A", "t t x"), ("A", "x"), ("B", "x")], "--weighting", "tfidf")
    assert [weight_of(desk, word) for word in "tx"] == pytest.approx([math.log(3.01), math.log(1.01)])


def test_threshold_is_the_entropy_that_weighs_a_half(desk):
    desk.train([("A", "t"), ("B", "t")], "--threshold", math.log(2))
    assert weight_of(desk, "t") == pytest.approx(0.5)
