"""Reports that draw on several features, as plain values."""
