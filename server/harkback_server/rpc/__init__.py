"""The gRPC edge. Protobuf messages stop here."""
