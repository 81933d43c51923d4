from rexha_backend.serving.triton.knowrec import KnowRecModel


class TritonPythonModel(KnowRecModel):
    pass
