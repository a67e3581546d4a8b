"""How fast redaction is, and how many turns it changes.

python benchmarks/redaction.py FOLDER_OF_TRANSCRIPTS...
"""

import sys
import time
from pathlib import Path

from somtum import Settings, Turn, registry
from somtum.kit import fence
from somtum.sessions import catalog
from somtum.text.redaction import MARK, redact


def main(folders):
    found = catalog.among(map(Path, folders))
    records = (record for each in found for record in registry.harness(each.agent).read(each.path))
    texts = [fence.printable(record.text) for record in records if isinstance(record, Turn)]
    settings, start = Settings(), time.process_time()
    redacted = [redact(text, settings) for text in texts]
    speed = sum(map(len, texts)) / 1e6 / (time.process_time() - start)
    changed = sum(new.count(MARK) > old.count(MARK) for old, new in zip(texts, redacted, strict=True))
    print(
        f"{changed:,} of {len(texts):,} turns changed ({changed / len(texts):.2%}), at {speed:.0f} MB of text a second"
    )


if __name__ == "__main__":
    main(sys.argv[1:])
