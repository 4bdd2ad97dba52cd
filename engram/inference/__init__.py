"""Embedders, the reranker and language models."""
