"""Examples for the small classifiers, and the scripts that fit them."""
