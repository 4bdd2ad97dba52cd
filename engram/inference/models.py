"""The embedder, the reranker and the language models that the settings name."""

from engram.base.home import Home
from engram.base.hook_names import Hook
from engram.domain.language_model import LanguageModel, Meter
from engram.inference.embed.embedder import Embedder
from engram.inference.llm.borrowing import Borrowing
from engram.inference.llm.gateway import Endpoint, Gateway
from engram.inference.llm.host_models import HostModels
from engram.inference.reranker import Reranker
from engram.settings import Settings


class Models:
    def __init__(self, settings: Settings, meter: Meter, home: Home | None = None) -> None:
        self.settings = settings
        self.zone = settings.owner.zone
        self.embedder = Embedder(settings)
        self.reranker = Reranker(settings.recall.rerank) if settings.recall.rerank else None
        self.host_models = HostModels(home.host_models if home else None)
        self.borrowed = Borrowing(home.borrowed) if home else None
        self._gateway = Gateway(settings.llm, meter, self.zone)

    def language_model(self, hook: Hook, agent: str, *, bulk: bool = False) -> LanguageModel | None:
        """None means that the rules do the work."""
        llm = self.settings.llm
        name = (self.settings.observer.model if hook in ("observe", "reflect") else None) or llm.model
        if name:
            key = llm.api_key.get_secret_value() if llm.api_key else None
            return self._gateway.model(Endpoint(name, llm.api_base, key), hook=hook, bulk=bulk)
        if not llm.use_host_model:
            return None
        if self.borrowed and (endpoint := self.borrowed.endpoint(agent)):
            return self._gateway.model(endpoint, hook=hook, bulk=bulk)
        return self.host_models.model(self._gateway, agent, hook=hook, bulk=bulk)
