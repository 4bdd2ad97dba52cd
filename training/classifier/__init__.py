"""Fitting the encoder in `engram.understanding.classifier`. Needs the `train` extra."""
