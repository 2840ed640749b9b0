"""What a model holds."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..model.folder import using_model


def describe_model(folder: Path) -> dict[str, Any]:
    with using_model(folder) as model:
        manifest = model.manifest
        class_rows = np.bincount(model.classes.of_rows.items).tolist()
        return {
            "fingerprint": manifest.fingerprint,
            "format": manifest.format,
            "rows": model.n_rows,
            "pinned_rows": sum(int(model.rows(shard).pinned.sum()) for shard in range(model.n_shards)),
            "classes": len(model.labels),
            "words": len(model.weights.weights),
            "rich_terms": len(model.profiles.idf),
            "shards": model.n_shards,
            "shard_rows": manifest.shard_rows,
            "bytes": sum(facts["size"] for facts in manifest.files.values()),
            "versions": manifest.versions,
            "settings": asdict(model.settings),
            "labels": dict(zip(model.labels, class_rows, strict=True)),
        }
