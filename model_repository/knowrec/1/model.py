from rexha_backend.triton.models.knowrec import KnowRecModel


class TritonPythonModel(KnowRecModel):
    pass
