import polars as pl
import pytest

import datalint

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

ANSWERS = {"cat": "fur", "hen": "egg", "bee": "honey", "cow": "milk"}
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
