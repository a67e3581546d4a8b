"""SOMTUM_DISABLE."""

from collections.abc import Mapping


def says_off(environ: Mapping[str, str]) -> bool:
    return environ.get("SOMTUM_DISABLE", "").lower() not in ("", "0", "false", "no")
