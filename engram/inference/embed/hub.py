"""Finding a model's files: in a folder, in the Hugging Face cache, or by downloading them once."""

import sys
from collections.abc import Sequence
from pathlib import Path

from engram.base.offline import silence_dependencies

SAFETENSORS = "model.safetensors"
_REQUIRED = ("config.json", "tokenizer.json", "tokenizer_config.json")
_OPTIONAL = ("special_tokens_map.json", "1_Pooling/config.json")
_METADATA_SECONDS = 15


class UnusableModel(Exception):
    """The model was found, but is not of a kind that can be run here."""


def cached_weights(name: str, choices: Sequence[str]) -> tuple[Path, str] | None:
    """The model's folder and the first of `choices` in it, without touching the network."""
    folder = Path(name).expanduser()
    if not folder.is_absolute():
        silence_dependencies()
        from huggingface_hub import try_to_load_from_cache

        config = try_to_load_from_cache(name, _REQUIRED[0])
        if not isinstance(config, str):
            return None
        folder = Path(config).parent
    # An interrupted download leaves a snapshot with only some of its files.
    if not all((folder / file).is_file() for file in _REQUIRED):
        return None
    return next(((folder, file) for file in choices if (folder / file).is_file()), None)


def download_weights(name: str, choices: Sequence[str]) -> tuple[Path, str]:
    if Path(name).expanduser().is_absolute():
        raise UnusableModel(f"the folder needs {', '.join(_REQUIRED)} and one of {', '.join(choices)}")
    silence_dependencies()
    from huggingface_hub import HfApi, hf_hub_download

    served = {file.rfilename for file in HfApi().model_info(name, timeout=_METADATA_SECONDS).siblings or []}
    weights = next((file for file in choices if file in served), None)
    if weights is None or not served.issuperset(_REQUIRED):
        raise UnusableModel(f"it needs {', '.join(_REQUIRED)} and one of {', '.join(choices)}")
    print(f"Downloading {name}. This happens once.", file=sys.stderr)
    for file in (*_REQUIRED, *served.intersection(_OPTIONAL)):
        hf_hub_download(name, file)
    # The weights come last, so that having them means having everything.
    path = Path(hf_hub_download(name, weights))
    return path.parents[weights.count("/")], weights
