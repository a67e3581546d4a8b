"""`python -m somtum.search.download NAME FOLDER`: progress on stderr, and on stdout the cause of a failure."""

import shutil
import sys
from pathlib import Path

from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

from somtum.search.model_files import TOKENIZER, WEIGHTS

_ANSWER_SECONDS = 30


def fetch(name: str, folder: str) -> str:
    """The cause of a failure, or nothing. Hugging Face's own cache is used first if it has the quickest weights."""
    if _copy_from_cache(name, folder, WEIGHTS[:1]):
        return ""
    cause = _download(name, folder)
    return "" if cause and _copy_from_cache(name, folder, WEIGHTS) else cause


def _copy_from_cache(name: str, folder: str, weights: tuple[str, ...]) -> bool:
    cached = {
        file: path for file in (TOKENIZER, *weights) if isinstance(path := try_to_load_from_cache(name, file), str)
    }
    if TOKENIZER not in cached or len(cached) < 2:
        return False
    for file in list(cached)[:2]:
        Path(folder, file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(cached[file], Path(folder, file))
    return True


def _download(name: str, folder: str) -> str:
    for choices in ((TOKENIZER,), WEIGHTS):
        for file in choices:
            try:
                # The download itself would retry for half a minute where there is no network.
                get_hf_file_metadata(hf_hub_url(name, file), timeout=_ANSWER_SECONDS)
                hf_hub_download(name, file, local_dir=folder)
                break
            except errors.RemoteEntryNotFoundError:
                continue
            except errors.HfHubHTTPError as error:
                return f"Hugging Face answered {error.response.status_code}"
            except OSError as error:
                return error.strerror or "Hugging Face cannot be reached"
            except Exception:  # noqa: BLE001 - the client passes on the errors of its own HTTP library
                return "Hugging Face cannot be reached"
        else:
            return f"it has no {choices[0]}"
    return ""


if __name__ == "__main__":
    cause = fetch(*sys.argv[1:])
    print(cause)
    sys.exit(bool(cause))
