"""The built-in kinds of fault. Each module here is searched for them."""
