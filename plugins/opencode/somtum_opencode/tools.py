"""What each of OpenCode's tools does, in Somtum's terms."""

from somtum.kit.tools import ToolTable

call = ToolTable(
    tools={
        "read": ("read",),
        "edit": ("edit", "multiedit", "write", "patch", "apply_patch"),
        "search": ("grep", "glob", "list", "lsp"),
        "plan": ("todowrite", "todoread", "question"),
    },
    shell="bash",
    folder_key="workdir",
    path_keys=("filePath",),
).call
