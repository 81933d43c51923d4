"""Every setting, from `REXHA_*` variables, then `rexha.toml`, then the preset's defaults.

Users see one flat list. `Settings` inherits every group, and a part takes the narrowest group that it needs.
"""

import math
import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
    TomlConfigSettingsSource,
)

from rexha_backend.errors import InvalidInput
from rexha_backend.languages import Language
from rexha_backend.types import describe

PRESETS: dict[str, dict[str, Any]] = {
    "cpu": {},
    "paper": {
        "llm": "meta-llama/Llama-2-7b-hf",
        "encoder": "BAAI/llm-embedder",
        "engine": "transformers",
        "summariser": "local",
        "prompt": "paper",
        "verify": False,
        "rerank": False,
        "diversity": 0.0,
        "max_new_tokens": 128,
        "lora_rank": 0,
        "copy_weight": 1.0,
        "learning_rate": 8e-4,
        "batch_size": 12,
        "epochs": 2,
    },
}


class StorageSettings(BaseModel):
    """Where data is kept."""

    workspace: Path = Field(Path("rexha-workspace"), description="The data folder.")
    database_url: SecretStr | None = Field(None, description="A SQLAlchemy URL. Default: SQLite.")
    milvus_uri: SecretStr | None = Field(None, description="A Milvus server. Default: Milvus Lite.")
    broker_url: SecretStr | None = Field(None, description="A Redis URL for Celery. Default: no server.")
    erasures_file: Path | None = Field(
        None, description="Where erasures are also kept. Default: `erasures.jsonl` in the workspace."
    )


class ModelSettings(BaseModel):
    """What a model version pins. `rexha build` adopts a change."""

    llm: str = Field("HuggingFaceTB/SmolLM2-135M-Instruct", description="A LLaMA-family hub id or folder.")
    encoder: str = Field("sentence-transformers/all-MiniLM-L6-v2", description="The sentence encoder.")
    prompt: Literal["grounded", "paper"] = Field("grounded", description="The generator's prompt.")


class EngineSettings(BaseModel):
    """The engine decides both how a model runs and, by its rounding, what it writes."""

    engine: Literal["numba", "transformers"] = Field("numba", description="What runs the language model.")

    @field_validator("engine", mode="before")
    @classmethod
    def _follow_renaming(cls, name: object) -> object:
        """Release 0.2.0 called the CPU engine `onnx`."""
        return "numba" if name == "onnx" else name


class RuntimeSettings(EngineSettings):
    """How models run on this machine."""

    threads: int | None = Field(None, ge=1, description="CPU threads for a model. Default: all cores.")
    cache: Path = Field(Path("~/.cache/rexha"), description="Exported models, shared by all workspaces.")
    gpu_cache_share: float = Field(
        0.75, gt=0, lt=1, description="Share of free GPU memory for the `transformers` engine's cache."
    )
    seed: int = Field(0, ge=0, description="Seeds all training and sampling.")


class TextSettings(EngineSettings):
    """All that shapes a text, beyond the model version. The cache key covers every field."""

    rating_scale: tuple[float, float] | None = Field(
        None, description="The worst and best rating. Default: inferred from the ratings."
    )
    retrieval_steers: bool = Field(
        False, description="Retrieved opinions help to choose highlights. The paper prompt always retrieves."
    )
    query: Literal["latent", "profile"] = Field("latent", description="The retrieval query.")
    retrieved_opinions: int = Field(8, ge=0, le=64, description="Opinions retrieved for a pair.")
    rerank: bool = Field(True, description="Count the item twice when ranking retrieved opinions.")
    diversity: float = Field(0.3, ge=0, lt=1, description="How strongly retrieval avoids repeating itself.")
    profile_tokens: int = Field(256, ge=1, description="Longest profile in the paper prompt, in tokens.")
    opinion_tokens: int = Field(96, ge=1, description="Longest opinion in the paper prompt, in tokens.")
    max_new_tokens: int = Field(72, ge=1, le=512, description="Longest generated text, in tokens.")
    copy_bias: float = Field(
        0.0, ge=0, le=20, description="Logit bonus of the item's rare words (paper prompt)."
    )
    repeat_penalty: float = Field(
        0.0, ge=0, le=20, description="Logit penalty of the tokens that a text already has (paper prompt)."
    )
    candidates: int = Field(
        1, ge=1, le=64, description="Texts to write, of which the most typical is served (paper prompt)."
    )
    name_item: bool = Field(False, description="Open with the name, as targets did (paper prompt).")
    approved_only: bool = Field(False, description="Shoppers see only wording that an editor has approved.")
    verify: bool = Field(True, description="Check generated text against its evidence.")
    verifier: str = Field("cross-encoder/nli-deberta-v3-xsmall", description="The entailment model.")

    @field_validator("rating_scale")
    @classmethod
    def _check_scale(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and not -math.inf < scale[0] < scale[1] < math.inf:
            raise ValueError("the worst rating must be below the best")
        return scale


class EndpointSettings(BaseModel):
    """An OpenAI-compatible service."""

    endpoint_url: str | None = Field(None, description="Base URL of an OpenAI-compatible endpoint.")
    endpoint_model: str | None = Field(None, description="The model to ask the endpoint for.")
    endpoint_key: SecretStr | None = Field(None, description="The endpoint's bearer token.")
    endpoint_concurrency: int = Field(4, ge=1, le=256, description="Most endpoint calls in flight.")
    endpoint_price: tuple[float, float] | None = Field(
        None, description="The price of a million tokens sent and of a million received, for estimates."
    )
    endpoint_timeout: float = Field(120, gt=0, description="Seconds to wait for one reply.")
    endpoint_reasoning_tokens: int | None = Field(
        None,
        ge=1,
        description="Tokens allowed for reasoning. Default: 4,096, once the model is seen to reason.",
    )


class WriterSettings(EndpointSettings, RuntimeSettings, ModelSettings):
    """What writes the highlights, and the paper prompt's profiles."""

    summariser: Literal["shipped", "extractive", "local", "endpoint"] = Field(
        "shipped", description="What words the highlights. `extractive` only quotes."
    )
    house_style: str = Field(
        "", max_length=2000, description="How a `local` or `endpoint` writer should word them."
    )
    reader: Literal["auto", "english", "multilingual"] = Field(
        "auto", description="What reads the reviews. `auto` chooses by their languages."
    )
    main_language: Language | None = Field(
        None, description="Of a text whose request names none. Default: that of the most reviews."
    )
    languages: tuple[Language, ...] = Field(
        (), description="Those that a `local` or `endpoint` writer writes in, besides the main one."
    )
    summariser_llm: str | None = Field(None, description="The local summariser model. Default: `llm`.")
    summarise_reviews: bool = Field(False, description="For the paper prompt, the LLM rewrites each review.")
    summariser_context: int = Field(2048, ge=512, description="Most tokens in one summary call.")
    aggregation: Literal["tree", "random", "direct", "second-layer"] = Field(
        "tree", description="How reviews become a profile for the paper prompt. All but `tree` compare."
    )
    group_size: int = Field(4, ge=2, le=64, description="Children of a node in the paper prompt's trees.")

    @property
    def has_strong_writer(self) -> bool:
        return self.summariser in ("local", "endpoint")


class TrainingSettings(RuntimeSettings):
    """How the explainer and the sentence encoder are trained."""

    teacher: bool = Field(False, description="Let the endpoint word the training targets.")
    lora_rank: int = Field(16, ge=0, description="0 trains the projector alone, on a frozen model.")
    lora_layers: int = Field(12, ge=1, description="LoRA adapts this many layers, from the last one down.")
    copy_weight: float = Field(3.0, gt=0, description="How strongly training favours the item's rare words.")
    learnable_references: bool = Field(
        False, description="Of too many references, train on the most learnable, and not on a sample."
    )
    learning_rate: float = Field(1e-3, gt=0, description="Peak learning rate of the explainer.")
    retriever_learning_rate: float = Field(1e-4, gt=0, description="The same, of the sentence encoder.")
    batch_size: int = Field(8, ge=1, description="Examples in a training step.")
    epochs: int = Field(2, ge=1, description="Most passes over the training examples.")


class KnowRecSettings(BaseModel):
    """How KnowRec is trained."""

    knowrec_model: str = Field("facebook/bart-base", description="The BART that KnowRec starts from.")
    knowrec_epochs: int = Field(3, ge=1, description="Most times that KnowRec's training sees an item.")
    knowrec_learning_rate: float = Field(1e-4, gt=0, description="KnowRec's peak learning rate.")
    purchases: int = Field(5, ge=0, le=8, description="Purchases that stand for a shopper in KnowRec.")
    graph_attention: bool = Field(True, description="KnowRec's encoder also attends along the graph.")
    rating_weight: float = Field(1.0, ge=0, description="Weight of the rating's error in KnowRec's loss.")


class ServerSettings(BaseModel):
    """What `rexha serve` listens on and starts."""

    host: str = Field("127.0.0.1", description="The API's address. Beyond loopback it needs a key.")
    port: int = Field(50051, ge=0, le=65535, description="The gRPC API's port. 0 picks a free one.")
    http_port: int | None = Field(None, ge=0, le=65535, description="Default: 8080, or any free port.")
    tls_certificate: Path | None = Field(None, description="The API's certificate chain, as PEM.")
    tls_key: Path | None = Field(None, description="The certificate's private key, as PEM.")
    tls_client_ca: Path | None = Field(None, description="Require client certificates from this authority.")
    idle_timeout: float = Field(
        60, gt=0, description="Seconds that a call waits for its caller to send or read."
    )
    log_level: Literal["debug", "info", "warning"] = Field("info", description="`info` logs every call.")
    worker: bool = Field(True, description="`rexha serve` also runs a worker.")


class TritonSettings(BaseModel):
    """Where the stages run."""

    triton: bool = Field(True, description="Run the stages in Triton, where it is installed.")
    triton_port: int | None = Field(None, ge=0, le=65535, description="Default: 8001, or any free port.")
    triton_url: str | None = Field(None, description="HOST:PORT of a `rexha serve --triton-only` to use.")
    triton_binary: Path | None = Field(None, description="A tritonserver to run. Default: the bundled one.")
    model_repository: Path | None = Field(None, description="Triton's models. Default: the built-in ones.")

    @field_validator("triton_url")
    @classmethod
    def _check_address(cls, address: str | None) -> str | None:
        if address and address.lower().startswith(("http://", "https://", "grpc://", "tcp://")):
            raise ValueError("give HOST:PORT, without a scheme such as http://")
        return address


class CapacitySettings(BaseModel):
    """How much work a server takes on."""

    max_generating: int = Field(64, ge=1, description="Pairs handed to the generator at once.")
    max_waiting: int = Field(256, ge=100, description="Uncached pairs that callers may be waiting for.")
    max_background: int = Field(256, ge=0, description="Pairs still to be generated after their deadline.")
    max_cached: int = Field(1_000_000, ge=0, description="Explanations kept in the cache.")


class PluginSettings(BaseModel):
    """Which plugins run, and the built-in ones' limits."""

    plugins: tuple[str, ...] = Field((), description="Plugins to enable, besides keys and the block list.")
    calls_per_minute: int = Field(6000, ge=1, description="The `rate_limit` plugin's limit for each key.")


class Settings(
    PluginSettings,
    CapacitySettings,
    TritonSettings,
    ServerSettings,
    KnowRecSettings,
    TrainingSettings,
    WriterSettings,
    TextSettings,
    StorageSettings,
    BaseSettings,
):
    model_config = SettingsConfigDict(
        env_prefix="REXHA_", env_parse_none_str="null", toml_file="rexha.toml", extra="forbid"
    )

    preset: Literal["cpu", "paper"] = Field("cpu", description="A named set of defaults.")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: dict[str, Any]) -> dict[str, Any]:
        return PRESETS.get(str(values.get("preset")), {}) | values

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls)


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**overrides)
    except ValidationError as error:
        raise InvalidInput(f"Bad setting: {describe(error)}") from None
    except (tomllib.TOMLDecodeError, SettingsError) as error:
        raise InvalidInput(f"Cannot read the settings: {error}") from None
