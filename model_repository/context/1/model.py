from rexha_backend.triton.models.context import ContextModel


class TritonPythonModel(ContextModel):
    pass
