"""An exact rule: what it is, its words, its doubts and its file. It needs neither JAX nor NumPy."""
