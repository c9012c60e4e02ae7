"""Real benepar and Stanza models, made by those libraries' own code and far too small to parse well."""

import json

import torch
import transformers

TREE = "(ROOT (S (NP (DT The) (NN dog)) (VP (VBZ barks)) (. .)))"
WORDS = [("The", "DET", "DT"), ("dog", "NOUN", "NN"), ("barks", "VERB", "VBZ"), (".", "PUNCT", ".")]


def benepar_model(folder):
    """An untrained parser on a T5 encoder, saved in the layout of the published models."""
    from benepar import nkutil, parse_chart

    from datalint.models.parsers import _transformers_4_tokenizers

    tokenizer = transformers.AutoTokenizer.from_pretrained("google-t5/t5-small")
    config = transformers.T5Config(vocab_size=len(tokenizer), d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2)
    settings = nkutil.HParams(
        use_chars_lstm=False, use_pretrained=True, pretrained_model="", use_encoder=False, d_model=8,
        d_label_hidden=8, predict_tags=True, d_tag_hidden=8, tag_loss_scale=1, force_root_constituent=True,
    )  # fmt: skip
    labels = ["", "S", "NP", "VP", "WHNP", "WHADJP", "SINV", "SQ"]  # benepar takes the last four to mean English
    tokenizer.save_pretrained(folder)
    config.save_pretrained(folder)
    torch.manual_seed(0)
    with _transformers_4_tokenizers():
        parser = parse_chart.ChartParser(
            {"NN": 0, "VBZ": 1}, {label: at for at, label in enumerate(labels)}, None, settings, str(folder)
        )
    config.benepar = parser.config
    config.save_pretrained(folder)
    torch.save(parser.state_dict(), folder / "benepar_model.bin")


def stanza_models(folder):
    """A tokenizer, a tagger and a parser that know one sentence."""
    from stanza.models import constituency_parser, tagger, tokenizer
    from stanza.models.common.foundation_cache import FoundationCache
    from stanza.models.common.pretrain import Pretrain, PretrainedWordVocab
    from stanza.models.constituency import parser_training, tree_reader

    def file(name, content):
        (folder / name).write_text(content)
        return folder / name

    def train(module, processor, **options):
        options |= {"save_dir": folder / "en" / processor, "save_name": "tiny.pt", "shorthand": "en_tiny", "lang": "en"}
        module.main([str(part) for name, value in options.items() for part in (f"--{name}", value)])

    rows = (
        f"{at}\t{word}\t_\t{upos}\t{xpos}\t_\t{at - 1}\tdep\t_\t_\n" for at, (word, upos, xpos) in enumerate(WORDS, 1)
    )
    conllu = file("tagged.conllu", "".join(rows) + "\n")
    text, breaks = file("text.txt", "The dog barks.\n\n"), file("breaks.txt", "00100010000012\n\n")
    vectors = folder / "en" / "pretrain" / "tiny.pt"
    vocabulary = PretrainedWordVocab(["the", "dog"], lower=True)
    Pretrain(vocab=vocabulary, emb=torch.ones(len(vocabulary), 2)).save(str(vectors))

    train(tokenizer, "tokenize", txt_file=text, label_file=breaks, dev_txt_file=text, dev_label_file=breaks,
          dev_conll_gold=conllu, conll_file=folder / "out.conllu", mwt_json_file=file("mwt.json", "[]"),
          steps=40, eval_steps=40, batch_size=1, lr0=0.02, max_seqlen=20)  # fmt: skip
    train(tagger, "pos", train_file=conllu, eval_file=conllu, wordvec_pretrain_file=vectors, max_steps=1,
          eval_interval=1, hidden_dim=8, char_hidden_dim=8, deep_biaff_hidden_dim=8,
          composite_deep_biaff_hidden_dim=8)  # fmt: skip
    # Training the parser needs Java, so it is only built.
    options = ["--wordvec_pretrain_file", str(vectors), "--hidden_size", "8", "--no_retag", "--no_multistage"]
    arguments, trees = constituency_parser.parse_args([*options, "--optim", "adamw"]), tree_reader.read_trees(TREE)
    trainer, *_ = parser_training.build_trainer(arguments, trees, trees, [], FoundationCache(), None)
    (folder / "en" / "constituency").mkdir()
    trainer.save(str(folder / "en" / "constituency" / "tiny.pt"), save_optimizer=False)

    needs = {"tiny": {"dependencies": [{"model": "pretrain", "package": "tiny"}]}}
    processors = {"tokenize": {"tiny": {}}, "pos": needs, "constituency": needs}
    english = {**processors, "lang_name": "English", "packages": {"default": dict.fromkeys(processors, "tiny")}}
    file("resources.json", json.dumps({"en": english}))
