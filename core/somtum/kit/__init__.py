"""What every harness would otherwise write again. Part of the plugin API."""
