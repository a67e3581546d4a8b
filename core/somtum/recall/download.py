"""`python -m somtum.recall.download NAME FOLDER`: progress on stderr, and on stdout the cause of a failure."""

import sys

from huggingface_hub import errors, hf_hub_download

from somtum.recall.models import TOKENIZER, WEIGHTS


def download(name: str, folder: str) -> str:
    """The cause of a failure, or nothing."""
    for choices in ((TOKENIZER,), WEIGHTS):
        for file in choices:
            try:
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
