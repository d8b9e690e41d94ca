#!/usr/bin/env python3
"""Cortex runs this once for each observable. It is the only user of cortexutils, which is under the AGPL."""

from pathlib import Path
from typing import Any

from cortexutils.analyzer import Analyzer

from whyflag.client import Client
from whyflag.display.explanation import facts, shortened
from whyflag.display.visible import defanged, visible
from whyflag.errors import WhyflagError
from whyflag.schema import INCONCLUSIVE, SUSPICIOUS, Explanation

_LEVELS = {"malicious": "malicious", SUSPICIOUS: "suspicious", INCONCLUSIVE: "suspicious", "benign": "safe"}


class WhyflagAnalyzer(Analyzer):  # type: ignore[misc]
    def run(self) -> None:
        if self.data_type not in ("other", "file"):
            self.notSupported()
        url = self.get_param("config.url", None, "The whyflag service's URL is not set.")
        is_file = self.data_type == "file"
        try:
            text = Path(self.get_param("file") or "").read_bytes() if is_file else self.get_data()
            # cortexutils hides a setting from its error reports only if the name holds a word like "key".
            with Client(url, self.get_param("config.key")) as client:
                result = client.explain(text, model=self.get_param("config.model") or "powershell")
        except (WhyflagError, OSError) as error:
            self.error(str(error), ensure_ascii=True)
        self.report(result.model_dump(mode="json") | {"shown": _shown(result)}, ensure_ascii=True)

    def summary(self, raw: dict[str, Any]) -> dict[str, Any]:
        level = _LEVELS.get(raw["verdict"], "info")
        return {"taxonomies": [self.build_taxonomy(level, "whyflag", "verdict", raw["verdict"])]}

    def artifacts(self, raw: dict[str, Any]) -> list[Any]:
        """Ours, since the default search takes `Net.WebClient` for a domain."""
        return [
            self.build_artifact(each["kind"], each["value"])
            for each in raw["indicators"]
            if self.auto_extract
        ]


def _shown(result: Explanation) -> dict[str, Any]:
    """What the long template shows, with control characters made visible."""
    places = [
        ("text", result.spans),
        *((f"layer {n}, {each.kind}", each.spans) for n, each in enumerate(result.layers)),
    ]
    return {
        "facts": facts(result),
        "highlights": [
            {**span.model_dump(), "place": place, "text": visible(shortened(span.text))}
            for place, spans in places
            for span in spans
        ],
        "layers": [
            {"kind": each.kind, "text": visible(each.text[:4000], keep="\n")} for each in result.layers[:20]
        ],
        "indicators": [visible(defanged(each.value)) for each in result.indicators],
    }


if __name__ == "__main__":
    WhyflagAnalyzer().run()
