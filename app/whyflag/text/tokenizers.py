"""The tokenizers that a manifest can name."""

from whyflag.text.english import EnglishTokenizer
from whyflag.text.powershell.tokenizer import PowerShellTokenizer
from whyflag.text.tokens import FeatureTokenizer

TOKENIZERS: dict[str, FeatureTokenizer] = {"english": EnglishTokenizer(), "powershell": PowerShellTokenizer()}
