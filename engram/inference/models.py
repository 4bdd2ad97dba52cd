"""The embedder, the reranker and the language models that the settings name."""

from pydantic import SecretStr

from engram.base.home import Home
from engram.base.hook_names import Hook
from engram.domain.language_model import LanguageModel, Meter
from engram.inference.embed.embedder import Embedder
from engram.inference.llm.agent_models import AgentModels
from engram.inference.llm.gateway import Endpoint, Gateway
from engram.inference.llm.host_models import HostModels
from engram.inference.llm.options import provider_of
from engram.inference.reranker import Reranker
from engram.settings import Settings


class Models:
    def __init__(self, settings: Settings, meter: Meter, home: Home | None = None) -> None:
        self.settings = settings
        self.zone = settings.owner.zone
        self.embedder = Embedder(settings)
        self.reranker = Reranker(settings.recall.rerank) if settings.recall.rerank else None
        self.host_models = HostModels(home.host_models if home else None)
        self.agent_models = AgentModels(home.agent_models) if home else None
        self._gateway = Gateway(settings.llm, meter, self.zone)

    def language_model(self, hook: Hook, agent: str, *, bulk: bool = False) -> LanguageModel | None:
        """None means that the rules do the work."""
        llm = self.settings.llm
        if endpoint := self._endpoint(hook):
            return self._gateway.model(endpoint, hook=hook, bulk=bulk)
        if not llm.use_host_model:
            return None
        if self.agent_models and (endpoint := self.agent_models.endpoint(agent)):
            return self._gateway.model(endpoint, hook=hook, bulk=bulk)
        return self.host_models.model(self._gateway, agent, hook=hook, bulk=bulk)

    @property
    def has_language_model(self) -> bool:
        """Whether any hook may have one, for any agent."""
        llm = self.settings.llm
        if llm.model or self.settings.observer.model:
            return True
        has_agent_model = self.agent_models and self.agent_models.allowed()
        return llm.use_host_model and bool(self.host_models.current() or has_agent_model)

    def _endpoint(self, hook: Hook) -> Endpoint | None:
        """The hook's configured endpoint. A key and an address are never passed to another provider."""
        llm, observer = self.settings.llm, self.settings.observer
        if not (observer.model and hook in ("observe", "reflect")):
            return Endpoint(llm.model, llm.api_base, _text(llm.api_key)) if llm.model else None
        has_own = observer.api_base or observer.api_key
        if not has_own and (not llm.model or provider_of(llm.model) == provider_of(observer.model)):
            return Endpoint(observer.model, llm.api_base, _text(llm.api_key))
        return Endpoint(observer.model, observer.api_base, _text(observer.api_key), section="observer")


def _text(key: SecretStr | None) -> str | None:
    return key.get_secret_value() if key else None
