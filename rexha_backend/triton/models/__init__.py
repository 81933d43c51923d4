"""The models that run inside Triton. `model_repository/` names them."""
