import pickle
from dataclasses import replace

import pytest

from whyflag.behaviours.conditions import Condition
from whyflag.behaviours.knowledge import shipped_rules
from whyflag.behaviours.patterns import Pattern
from whyflag.behaviours.rules import RuleSet
from whyflag.behaviours.scene import Scene, scene_of
from whyflag.text.languages import read_document


@pytest.mark.parametrize("padding", [" ", " " * 2000, "=" * 2000], ids=["one", "spaces", "equals"])
@pytest.mark.parametrize(("second", "is_found"), [("widgets", True), ("gadgets widgets", False)])
def test_padding_between_words_does_not_hide_a_pattern(padding, second, is_found):
    document = read_document(f"Invoke-Tool 'polish{padding}{second}'", "powershell")
    assert bool(scene_of(document).using(Pattern("polish widgets"))) == is_found


def test_the_index_gives_what_trying_every_rule_on_every_action_gives(monkeypatch):
    rules = RuleSet(each for each in shipped_rules()[0] if not any(each.rule.event))
    documents = [read_document(each.rule.must_match[-1], "powershell") for each in rules.rules]
    indexed = [
        {rule.id: set(places) for rule, places in rules.matches_in_what_runs(each)} for each in documents
    ]
    assert len(set().union(*indexed)) > 200

    monkeypatch.setattr(Condition, "places", Condition._related_places)
    monkeypatch.setattr(Pattern, "terms_in", lambda *_: {""})
    monkeypatch.setattr(
        Pattern, "is_in", lambda self, text: any(each.expression.search(text) for each in self._alternatives)
    )
    for document, found in zip(documents, indexed, strict=True):
        scene = Scene(document, with_may_run=False)
        naive = {rule.id: set(places) for rule, _, _ in rules.rules if (places := rule.match.places(scene))}
        assert found == naive, document.text


def test_equal_conditions_are_matched_once_and_the_work_is_not_pickled():
    document = read_document("whoami /all", "powershell")
    size = len(pickle.dumps(document))
    first, second, other = (
        Condition.model_validate({"command": each}) for each in ("whoami", "whoami", "who")
    )
    places = first.places(scene_of(document))
    assert places
    assert second.places(scene_of(replace(document, gist=["a"]))) is places
    assert not other.places(scene_of(document))
    assert len(pickle.dumps(document)) == size
