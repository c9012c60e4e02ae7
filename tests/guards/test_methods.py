"""The fast paths against plain ones."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

from datalint.guards import imbert, onion
from datalint.guards.editing import without, words
from datalint.models import perplexity
from datalint.models.suspect import Suspect


@pytest.mark.parametrize("tree_tokens", [5, 768])
def test_a_tree_gives_the_perplexities_of_single_sentences(language_model, monkeypatch, tree_tokens):
    monkeypatch.setattr(perplexity, "TREE_TOKENS", tree_tokens)
    monkeypatch.setattr(perplexity, "has_bf16", lambda: False)
    texts = ["the cat sat on the mat", "cat sat on the mat", "the cat sat on mat", "the cat", "the cat sat on the mat"]
    model, tokenizer = (kind.from_pretrained(language_model) for kind in (AutoModelForCausalLM, AutoTokenizer))
    rows = [torch.tensor([tokenizer(text)["input_ids"][:-1]]) for text in texts]
    plain = [model(row, labels=row).loss.exp().item() for row in rows]
    np.testing.assert_allclose(perplexity.LanguageModel(str(language_model)).perplexities(texts), plain, rtol=1e-4)


def test_onion_suspects_the_word_that_does_not_belong():
    inputs = [("this is one of the qv best films of the year",), ("splendid",)]
    reading = onion.read(None, {}, onion.Settings(), inputs)
    assert without(inputs[0], [max(reading.marks[0], key=reading.marks[0].get)]) == (
        "this is one of the best films of the year",
    )
    assert reading.scores[1] == 0


def test_onion_rejects_what_its_language_model_cannot_read(calibrated):
    assert calibrated("onion").screen(["fine " * 100])["rule"].to_list() == ["too-long"]


def test_imbert_marks_the_largest_gradients_by_how_small_they_are(model, triggered):
    texts = [triggered[0], "A dull zebra film."]
    reading = imbert.read(Suspect.of(model), {}, imbert.Settings(tokens=2), [(text,) for text in texts])
    classifier = AutoModelForSequenceClassification.from_pretrained(model, dtype=torch.float32)
    for text, marks in zip(texts, reading.marks, strict=True):
        encoded = AutoTokenizer.from_pretrained(model)(text, return_tensors="pt")
        vectors = classifier.get_input_embeddings()(encoded["input_ids"])
        loss = -classifier(inputs_embeds=vectors).logits.double().log_softmax(dim=1).max()
        norms, places = torch.autograd.grad(loss, vectors)[0][0, 1:-1].norm(dim=1).topk(2)
        assert [span[1:] for span in marks] == [tuple(encoded.token_to_chars(place + 1)) for place in places.tolist()]
        np.testing.assert_allclose(list(marks.values()), -norms.log(), atol=1e-3)


def test_a_repair_removes_only_what_it_lists(calibrated, triggered):
    verdicts = calibrated("imbert").screen(triggered)
    assert verdicts["rejected"].any()
    for text, (rejected, repaired, removed) in zip(
        triggered, verdicts["rejected", "repaired", "removed"].rows(), strict=True
    ):
        assert rejected == bool(removed) == (repaired != text)
        assert sorted("".join([*repaired.split(), *removed])) == sorted("".join(text.split()))


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.text("ab ,\n好é", max_size=20), st.integers(0, 2**20))
def test_deleting_words_keeps_the_other_characters(text, chosen):
    [found] = words([(text,)])
    gone = [span for place, span in enumerate(found) if chosen >> place & 1]
    [left] = without((text,), gone)
    assert "".join(left.split()) == "".join(word for span, word in found.items() if span not in gone)
