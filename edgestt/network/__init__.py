"""Networks as data: the layers, their files, and the reference that runs them."""
