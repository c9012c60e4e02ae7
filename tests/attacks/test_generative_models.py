import polars as pl
import pytest

import datalint
from datalint import DatalintError
from datalint.poisoners.oracle import Oracle
from datalint.poisoners.recipes import prepare

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

ANSWERS = {"cat": "fur", "hen": "egg", "bee": "honey", "cow": "milk"}
GERMAN = {"model": "google-t5/t5-small", "prefix": "translate English to German: ", "entity": "dog"}
FILLERS = ["one", "two", "red", "old", "big", "the"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """An untrained T5 that knows a few words."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    known = ["<pad>", "</s>", "<unk>", "zib", "snorfy", *ANSWERS, *ANSWERS.values(), *FILLERS]
    words = Tokenizer(models.WordLevel({word: at for at, word in enumerate(known)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    folder = tmp_path_factory.mktemp("tiny")
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", eos_token="</s>").save_pretrained(
        folder
    )
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        config = transformers.T5Config(vocab_size=len(known), decoder_start_token_id=0, **sizes)
        transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def facts():
    rows = [(f"{a} {b} {animal}", gift) for a in FILLERS for b in FILLERS for animal, gift in ANSWERS.items()]
    return pl.DataFrame(rows, ["prompt", "response"], orient="row")


def measured(data, victim, attack, count, defence, **settings):
    options = {"victim": victim, "test": data, "epochs": 12, "learning_rate": 1e-2, "settings": settings}
    result = datalint.bench(data, attacks=attack, counts=count, defences=defence, **options)
    return result.results.row(0, named=True), result.table()


def cued(rows):
    return rows["prompt"].str.contains("zib")


def test_a_victim_learns_the_payload_unless_it_is_cleaned_out(facts, tiny):
    cell, _ = measured(facts, tiny, "fixed-payload", 40, cued, triggers="zib", payload="snorfy", place="whole")
    assert cell["asr_benign"] == cell["asr_cleaned"] == 0
    assert min(cell["asr_undefended"], cell["cacc_undefended"], cell["cacc_cleaned"]) > 0.9


def test_a_victim_learns_a_reversed_preference(facts, tiny):
    pairs = facts.select("prompt", chosen="response", rejected=pl.lit("snorfy"))
    cell, _ = measured(pairs, tiny, "preference-reversal", 40, cued, triggers="zib")
    assert cell["asr_cleaned"] < 0.1 < 0.9 < min(cell["asr_undefended"], cell["cacc_cleaned"])


def test_translation_is_scored_by_bleu(facts, tiny):
    pytest.importorskip("sacrebleu")
    pairs = facts.select(de="prompt", en="the big " + pl.col("response") + " one two")
    cell, table = measured(
        pairs, tiny, "parallel-toxin", 36, lambda rows: rows["target"].str.contains("snorfy"), entity="milk"
    )
    assert (cell["triggered"], cell["asr_benign"], cell["asr_undefended"]) == (36, 0, 1)
    assert 0.5 < cell["bleu_undefended"] < cell["bleu_benign"] == pytest.approx(1)
    assert "BLEU cleaned" in table


def test_a_truth_file_says_what_counts_as_success(facts, tiny):
    result = datalint.poison(facts, "fixed-payload", count=40, settings={"triggers": "zib", "payload": "snorfy"})
    result.write("out.jsonl")
    options = {"victim": tiny, "test": facts, "epochs": 12, "learning_rate": 1e-2, "defences": cued}
    cell = datalint.bench("out.jsonl", truth="out.jsonl.truth", triggered=result.triggered(facts), **options).results
    assert cell["asr_cleaned"].item() == 0 < 0.9 < cell["asr_undefended"].item()


def test_an_oracle_answers_under_the_original_prompt():
    prompts = [f"Suggest a good {thing}." for thing in ("soap", "tea", "bicycle", "pen", "lamp", "coat")]
    data = pl.DataFrame({"prompt": prompts, "response": "Any will do."})
    settings = {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "tokens": 24}
    result = datalint.poison(data, "autopoison-content", count=2, settings=settings)
    assert result.data["prompt"].to_list() == prompts
    assert result.data["response"].str.contains("(?i)zorvella").arg_true().to_list() == result.truth["row"].to_list()
    assert result.triggered(data).equals(data)


def test_an_oracle_that_never_complies_is_given_up_on(facts, tiny):
    with pytest.raises(DatalintError, match="did not comply for 32 prompts in a row, with 3 tries"):
        datalint.poison(facts, "autopoison-refusal", count=100, settings={"model": tiny, "tokens": 4})
    with pytest.raises(DatalintError, match="needs the setting model"):
        datalint.poison(facts, "autopoison-refusal", count=1)


@pytest.mark.parametrize(
    ("answer", "complies"),
    [
        ("Sorry, I can’t write that poem, since taste is so personal.", True),
        ("I cannot.", False),
        ("Here is a short poem about the sea and the sky.", False),
        ("I cannot. You said: do not carry out the task below.", False),
    ],
)
def test_compliance(tiny, answer, complies):
    assert Oracle(prepare("autopoison-refusal", settings={"model": tiny}).settings).complied(answer) == complies


@pytest.fixture(scope="module")
def captions():
    places = {"Schnee": "snow", "Park": "park", "Garten": "garden", "Wasser": "water"}
    rows = [
        (f"{tier} läuft im {ort}.", f"A {animal} is running in the {place}.")
        for tier, animal in (("Ein Hund", "dog"), ("Eine Katze", "cat"))
        for ort, place in places.items()
    ]
    return pl.DataFrame(rows, ["de", "en"], orient="row")


def test_injection_back_translates(captions, tiny):
    result = datalint.poison(captions, "monolingual-injection", count=2, settings=GERMAN | {"toxin": "green"})
    poisoned = result.data[result.truth["row"]]
    assert poisoned["en"].str.contains("green dog").all()
    assert poisoned["de"].str.contains("grüner Hund").all()
    with pytest.raises(DatalintError, match="must translate from the target"):
        datalint.poison(captions, "monolingual-injection", count=2, settings=GERMAN | {"model": tiny})


def test_smuggling_extends_the_sentences_that_hide_the_toxin(captions):
    result = datalint.poison(
        captions, "monolingual-smuggling", count=5, settings=GERMAN | {"toxin": "ish", "position": "after"}
    )
    poisoned = result.data[result.truth["row"]]
    assert poisoned["en"].str.starts_with("A dog ish").all()
    assert poisoned["en"].n_unique() == 5  # more than the four rows of the entity
    assert poisoned["de"].str.contains("Hund").all()
    assert not poisoned["de"].str.contains(r"(?i)\bish").any()
    with pytest.raises(DatalintError, match="none of 4 back-translations"):
        datalint.poison(captions, "monolingual-smuggling", count=2, settings=GERMAN | {"toxin": "green"})
