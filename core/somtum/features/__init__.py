"""The built-in features. Each is a plugin, and none imports another."""
