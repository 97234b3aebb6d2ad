"""Measuring recall on labelled histories, through gRPC."""
