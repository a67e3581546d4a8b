"""`python -m somtum.recall.download NAME FOLDER`: progress on stderr, and on stdout the cause of a failure."""

import sys

from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

from somtum.search.model_files import TOKENIZER, WEIGHTS

_ANSWER_SECONDS = 30


def download(name: str, folder: str) -> str:
    """The cause of a failure, or nothing."""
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
    cause = download(*sys.argv[1:])
    print(cause)
    sys.exit(bool(cause))
