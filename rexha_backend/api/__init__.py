"""The calls that a server takes, over gRPC and HTTP. `routes.py` lists them."""
