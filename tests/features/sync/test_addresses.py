from pathlib import Path

import pytest

from somtum.features.sync.addresses import parse


@pytest.mark.parametrize(
    ("remote", "url", "secrets"),
    [
        ("postgres://al:p%40ss@db.invalid:5/m", "postgresql://al@db.invalid:5/m", {"password": "p@ss"}),
        ("postgresql://al:p@/s?s#@db.invalid/m", "postgresql://al@db.invalid/m", {"password": "p@/s?s#"}),
        ("postgresql://al:a?b=c&d@db.invalid/m", "postgresql://al@db.invalid/m", {"password": "a?b=c&d"}),
        ("postgresql://al:123/x@db.invalid/m", "postgresql://al@db.invalid/m", {"password": "123/x"}),
        ("postgresql:///m?password=p@s&sslmode=require", "postgresql:///m?sslmode=require", {"password": "p@s"}),
        ("postgresql://db.invalid:5/m?port=5&user=a@b", "postgresql://db.invalid:5/m?port=5&user=a@b", {}),
        ("https://al:pw@git.invalid/m.git", "https://git.invalid/m.git", {"user": "al", "password": "pw"}),
        ("https://token@git.invalid/m.git", "https://git.invalid/m.git", {"user": "token"}),
        ("https://git.invalid:8443/@team/m", "https://git.invalid:8443/@team/m", {}),
        ("ssh://git@git.invalid:22/m.git", "ssh://git@git.invalid:22/m.git", {}),
        (" git@git.invalid:me/m.git\n", "git@git.invalid:me/m.git", {}),
        ("../memories.git", str(Path("/code/memories.git").resolve()), {}),
    ],
)
def test_secrets_are_split_from_the_address(remote, url, secrets):
    address = parse(remote, Path("/code/api"))
    assert (address.url, address.secrets, address.problem) == (url, secrets, None)


@pytest.mark.parametrize(
    "remote",
    [
        "--upload-pack=hunter2",
        "ext::sh -c hunter2",
        "host=db.invalid password=hunter2",
        "al:hunter2@db.invalid/m",
        "postgresql:/al:hunter2@db.invalid/m",
        "mysql://al:hunter2@db.invalid/m",
        "https://git.invalid/m?token=hunter2",
        "https://git.invalid/m\nhunter2",
        "relative/hunter2",
        "~nobody-at-all/hunter2",
    ],
)
def test_an_unusable_remote_is_refused_without_being_quoted(remote):
    address = parse(remote, None)
    assert address.problem and "hunter2" not in f"{address} {address.problem}"
