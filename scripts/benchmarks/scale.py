"""Ten times the rows, and every other feature on the headlines."""

import statistics
import subprocess
import time
from contextlib import suppress

import search
from corpora import read_rows, spliced
from measuring import ENTROKNN, ask, entroknn, table

from entroknn import EntropyKNNClassifier


def run(corpora):
    table(["Work", "seconds", "MB"], ((title, *cost) for title, cost in _commands(corpora)))
    table(["Python", "seconds"], _estimator(corpora))
    search.compare(corpora, corpora.work / "large", 4000)
    for name in ("headlines", "large"):
        facts = ask("info", "--model", corpora.work / name)
        print(f"\nA model of {facts['rows']:,} rows in {facts['shards']} shards has {facts['bytes']:,} bytes.")


def _commands(corpora):
    work, training, model = corpora.work, corpora.training_file(), corpora.work / "headlines"

    def classify(source, folder, *options):
        return entroknn("classify", source, "--model", folder, "--output", work / "out.tsv", *options)

    many = corpora.new_file(500_000)
    yield "`train`, 275,150 rows", entroknn("train", training, "--model", model, repeats=2)
    yield "`train`, 2,751,500 rows", entroknn("train", corpora.training_file(10), "--model", work / "large")
    yield "`classify`, 500,000 rows", classify(many, model)
    yield "`classify`, 5,000,000 rows", classify(corpora.new_file(5_000_000), model)
    yield "`classify`, 500,000 rows, the large model", classify(many, work / "large")
    yield "the same, `--workers 1`", classify(many, work / "large", "--workers=1")
    yield "`classify`, 1,500,000 rows", (whole := classify(night := corpora.new_file(1_500_000), model))
    with suppress(subprocess.TimeoutExpired):
        command = [ENTROKNN, "classify", night, "--model", model, "--output", work / "out.tsv"]
        subprocess.run(command, capture_output=True, timeout=0.7 * whole.seconds, check=True)
    yield "the same, after `kill -9` at 70% of that time", classify(night, model)
    yield "`classify --explain`, 20,000 rows", classify(corpora.new_file(20_000), model, "--explain")
    yield "`train --runner local`", entroknn("train", training, "--model", model, "--runner=local")
    yield "`classify --runner local`", classify(many, model, "--runner=local")
    yield "`audit`", entroknn("audit", "--model", model, "--output", work / "out.tsv")
    added = corpora.made("added.tsv", lambda: spliced(corpora.headlines(), 1000, 4))
    yield "`update`, 1,000 new rows", entroknn("update", "--model", model, "--add", added, repeats=2)
    yield (
        "`tune`, thucnews_titles",
        entroknn("tune", corpora.path("thucnews_titles", "train"), "--output", work / "best.toml"),
    )
    for method in ("knn", "rocchio", "spheres", "rough"):
        yield f"`train --method {method}`", entroknn("train", training, "--model", work / "model", f"--method={method}")
        yield f"`classify` with {method}", classify(many, work / "model")
    classes = corpora.made("classes.tsv", lambda: _in_5000_classes(corpora.headlines()))
    yield "`train`, 5,000 classes", entroknn("train", classes, "--model", work / "model")
    yield "`classify`, 5,000 classes", classify(many, work / "model")
    yield (
        "`train`, sogouc's 14,328 articles",
        entroknn("train", corpora.path("sogouc", "train"), "--model", work / "model"),
    )
    yield "`classify`, sogouc's 3,582 articles", classify(corpora.path("sogouc", "test"), work / "model")


def _in_5000_classes(rows):
    """Each class is cut into runs of texts that begin alike."""
    ordered = sorted(rows, key=lambda row: row[1:])
    for number, (row_id, _, text) in enumerate(ordered):
        yield row_id, str(number * 5000 // len(ordered)), text


def _estimator(corpora):
    def seconds(call, *arguments):
        started = time.perf_counter()
        call(*arguments)
        return time.perf_counter() - started

    _, labels, texts = zip(*corpora.headlines(), strict=True)
    new = [row[-1] for row in read_rows(corpora.new_file(500_000))]
    yield "`fit`, 275,150 rows", seconds(EntropyKNNClassifier().fit, texts, labels)
    loaded = EntropyKNNClassifier.load(corpora.work / "headlines")
    yield "`predict`, 500,000 rows", seconds(loaded.predict, new)
    yield (
        "`predict`, one text (the median)",
        f"{statistics.median(seconds(loaded.predict, [text]) for text in new[:2000]):.5f}",
    )
