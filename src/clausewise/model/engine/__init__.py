"""Prediction on a CPU with ONNX Runtime, from a backbone's saved weights. Nothing here imports torch.

The graphs are written when a model first predicts, which takes a fraction of a second, so no export is stored.
"""
