"""Devices, checkpoints, batching and cached states. The only room that imports torch."""
