"""Devices, checkpoints, batching and the cache. It knows no metric."""
