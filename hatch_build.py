"""Leave onnxruntime out on musl (Alpine). It has no wheel there, and no dependency marker can tell musl from glibc.

An install from source detects musl by itself. To build a wheel for it elsewhere:

    SOMTUM_WHEEL_PLATFORM=musllinux_1_2_x86_64 uv build --wheel
"""

import os

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging import tags


def musl_platform():
    platforms = [chosen] if (chosen := os.environ.get("SOMTUM_WHEEL_PLATFORM")) else tags.platform_tags()
    return next((platform for platform in platforms if platform.startswith("musllinux")), None)


class Dependencies(MetadataHookInterface):
    def update(self, metadata):
        left_out = ("onnxruntime",) if musl_platform() else ()
        metadata["dependencies"] = [each for each in self.config["dependencies"] if not each.startswith(left_out)]


class Tag(BuildHookInterface):
    def initialize(self, version, build_data):
        if platform := musl_platform():
            build_data["tag"] = f"py3-none-{platform}"
