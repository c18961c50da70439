"""The reference pages of the manual, made from what the code states. `make docs` writes them."""
