"""Whole processes, on all cores, against the peers."""

import sys
from pathlib import Path

import charts
from measuring import entroknn, measure, table

PEERS, REPEATS = Path(__file__).with_name("peers.py"), 2


def run(corpora):
    work, training = corpora.work, corpora.training_file()
    model, output = work / "headlines", work / "out.tsv"

    def peer(name, segmenter, action, source, repeats=1):
        return measure(sys.executable, PEERS, name, segmenter, action, source, work / name, output, repeats=repeats)

    peer("topn", "rjieba", "train", training)
    (work / "sklearn").write_bytes((work / "topn").read_bytes())
    trained = {
        "entroknn": entroknn("train", training, "--model", model, repeats=REPEATS + 1),
        "jieba + fastText": peer("fasttext", "jieba", "train", training),
        "rjieba + fastText": peer("fasttext", "rjieba", "train", training),
    }
    table(
        ["`train`", "seconds", "MB", "entroknn is faster by"],
        ((name, *cost, f"{cost.seconds / trained['entroknn'].seconds:.1f}x") for name, cost in trained.items()),
    )

    def ours(n_rows, repeats):
        return entroknn("classify", corpora.new_file(n_rows), "--model", model, "--output", output, repeats=repeats)

    many = corpora.new_file(500_000)
    classified = {
        "entroknn": (500_000, ours(500_000, REPEATS + 1)),
        "rjieba + fastText": (500_000, peer("fasttext", "rjieba", "classify", many, REPEATS)),
        "jieba + fastText": (500_000, peer("fasttext", "jieba", "classify", many)),
        "rjieba + tf-idf + sparse_dot_topn": (500_000, peer("topn", "rjieba", "classify", many)),
        "jieba + tf-idf + KNeighborsClassifier": (
            20_000,
            peer("sklearn", "jieba", "classify", corpora.new_file(20_000)),
        ),
    }
    rates = {name: n_rows / cost.seconds for name, (n_rows, cost) in classified.items()}
    table(
        ["`classify`", "rows", "seconds", "MB", "rows/s", "entroknn is faster by"],
        (
            (name, n, *cost, rates[name], f"{rates['entroknn'] / rates[name]:.1f}x")
            for name, (n, cost) in classified.items()
        ),
    )
    print(f"\n10 rows take {ours(10, 5).seconds:.2f} s.")
    charts.bars("speed.png", rates, "rows a second, whole process, 275,150 training rows")
