from rexha_backend.triton.models.verify import VerifyModel


class TritonPythonModel(VerifyModel):
    pass
