"""New products and corrections, without PyTorch."""
