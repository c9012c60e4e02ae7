"""Times ONION and IMBERT against plain loops that score one sentence at a time, and compares their decisions.

Usage: python benchmarks/guard_speed.py MODEL CLEAN INPUTS [ONION_INPUTS]
"""

import sys
from time import process_time

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from datalint.corpus import load
from datalint.guards import imbert, onion
from datalint.guards.base import Clean, Reading
from datalint.guards.editing import BETWEEN_SPACES, without, words
from datalint.guards.screen import Screen, module_of
from datalint.models.suspect import Suspect


def plain_onion(model, tokenizer, inputs):
    def perplexity(text):
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text)["input_ids"]]])
        with torch.inference_mode():
            return model(ids, labels=ids, use_cache=False).loss.exp().item()

    def marks(fields, spans):
        whole = perplexity(*fields)
        return {span: whole - perplexity(*without(fields, [span])) for span in spans if len(spans) > 1}

    return Reading.of_marks(list(map(marks, inputs, words(inputs, BETWEEN_SPACES))))


def plain_imbert(suspect, inputs):
    def marks(text):
        encoded = suspect.tokenizer(text, return_tensors="pt")
        vectors = suspect.model.get_input_embeddings()(encoded["input_ids"]).requires_grad_()
        loss = -suspect.model(inputs_embeds=vectors).logits.double().log_softmax(dim=1).max()
        norms = torch.autograd.grad(loss, vectors)[0][0].norm(dim=1)
        offsets = [(0, *at) if at[1] else None for at in encoded.encodings[0].offsets]
        return imbert.marks(offsets, (-norms.log()).tolist(), imbert.Settings.tokens)

    return Reading.of_marks([marks(text) for (text,) in inputs])


def compare(screen, settings, plain, inputs):
    seconds, removed = [], []
    for read in lambda some: module_of(screen.method).read(screen.suspect, {}, settings, some), plain:
        read(inputs[:1])
        start = process_time()
        reading = read(inputs)
        seconds.append(process_time() - start)
        removed.append([{span for span, score in own.items() if score > screen.threshold} for own in reading.marks])
    verdicts = np.mean([bool(fast) == bool(slow) for fast, slow in zip(*removed, strict=True)])
    repairs = np.mean([fast == slow for fast, slow in zip(*removed, strict=True)])
    print(
        f"{screen.method}: {len(inputs)} inputs, {sum(map(bool, removed[1]))} rejected; {len(inputs) / seconds[0]:.2f} "
        f"against {len(inputs) / seconds[1]:.2f} a second, {seconds[1] / seconds[0]:.1f} times; "
        f"same verdict {verdicts:.1%}, same words removed {repairs:.1%}",
        flush=True,
    )


def main(model, clean, data, onion_inputs=100):
    torch.set_num_threads(1)
    clean, inputs = (load(path).table().select("text_0").rows() for path in (clean, data))
    suspect, reference = Suspect.of(model), Clean(clean, None)
    screen = Screen.calibrated("imbert", imbert.Settings(), suspect, reference, 0.03)
    compare(screen, screen.settings, lambda some: plain_imbert(suspect, some), inputs)

    name = onion.Settings.language_model
    parts = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32), AutoTokenizer.from_pretrained(name)
    screen = Screen.calibrated("onion", onion.Settings(cache=True), None, reference, 0.03)
    compare(screen, onion.Settings(), lambda some: plain_onion(*parts, some), inputs[: int(onion_inputs)])


if __name__ == "__main__":
    main(*sys.argv[1:])
