from rexha_backend.triton.models.generator import GeneratorModel


class TritonPythonModel(GeneratorModel):
    pass
