"""Adding Somtum to Codex."""


def installed() -> bool:
    return False
