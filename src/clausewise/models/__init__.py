"""Backbones, the linear head, batching and the saved folder.

`model`, `tokens`, `batching`, `specs` and `folder` need no torch. Masks are True on real tokens everywhere.
"""
