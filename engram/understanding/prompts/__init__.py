"""One module for each job that a language model is given, with the shape of its reply."""
