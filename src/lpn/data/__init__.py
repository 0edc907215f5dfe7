"""Task files, generators, augmentation and batching."""
