"""What people call their columns. Names are compared in `plain` form."""

import re
import unicodedata

_words = str.split

# Text whatever it holds; also with a number or letter, as in `sentence1` and `text_b`.
TEXTS = _words("""
    text texts sentence sentences content review tweet comment message document utterance body sms string sent
    textpair reviewtext reviewbody tweettext commenttext premise hypothesis
""")
# Text if it reads like prose. Several text columns are put in this order, whatever their order in the file.
COMPANIONS = _words("""
    title headline subject instruction prompt context passage query question claim input source src description
    summary abstract article post evidence answer response completion output target tgt
""")
LABELS = ["label", "labels", "goldlabel", "classlabel"]
# The label if it holds classes, and no column has one of the names above.
OUTCOMES = _words("""
    class classindex classid classname labelid labeltext labelname target y category sentiment polarity intent
    emotion topic stance rating stars quality isduplicate gold coarselabel tag answer output
""")
METADATA = _words("""
    id idx index uid uuid guid key row no unnamed source url domain file filename path split set fold lang language
    date time timestamp year month day author user username version license dump length len count tokens words
    weight
""")

WRAPPERS = _words("""
    data rows records examples items instances samples results dataset annotations train
""")
CONVERSATIONS = ["messages", "conversation", "conversations", "chosen", "rejected"]
KNOWN = frozenset(
    [*TEXTS, *COMPANIONS, *LABELS, *OUTCOMES, "id", "idx", "index"]
    + [stem + mark for stem in ("text", "sentence", "question") for mark in "12ab"]
) - {"y"}

_TEXT = re.compile(rf"[12]?({'|'.join(TEXTS)})[12ab]?|question[12]")


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def is_text_name(name: str) -> bool:
    return bool(_TEXT.fullmatch(plain(name)))


def is_metadata_name(name: str) -> bool:
    """Judged by the last word, as in `user_id`, `createdDate` or `Unnamed: 0`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)
    return bool(words) and (words[-1].lower() in METADATA or name.startswith("__index_level"))


def text_order(name: str) -> tuple[int, str]:
    order, key = [*COMPANIONS[:3], *TEXTS, *COMPANIONS[3:]], plain(name)
    stem = match[1] or "question" if (match := _TEXT.fullmatch(key)) else key
    return (order.index(stem), key) if stem in order else (len(order), "")
