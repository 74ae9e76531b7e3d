"""The TensorRT back end, for versions 8.5 to 11, on pycuda."""
