#!/bin/bash
# Runs on each EMR 7 node as it starts. entroknn ships its own code, so this installs only what tasks import.
# `entroknn doctor --runner emr` names any version that differs from the driver's: pin those here.
set -euo pipefail

sudo dnf install -y python3.11 python3.11-pip
sudo python3.11 -m venv /opt/entroknn
sudo /opt/entroknn/bin/pip install --quiet \
    ahocorasick_rs backports.zstd chardet fsspec jieba mrjob==0.7.4 msgspec 'numba<0.69' numpy opencc orjson \
    pyarrow pybase64 python-calamine requests rjieba selectolax tomli-w xlsxwriter xxhash
