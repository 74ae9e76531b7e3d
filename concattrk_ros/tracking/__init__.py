"""The tracking loop and its parts, on numpy and OpenCV only."""
