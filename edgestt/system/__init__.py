"""The machine: files, caches, downloads, the host and its health."""
