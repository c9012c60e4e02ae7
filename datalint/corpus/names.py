"""What people call their columns. Names are compared in `plain` form."""

import re
import unicodedata

_words = str.split

# Text whatever it holds; also with a number or letter, as in `sentence1` and `text_b`.
TEXTS = _words("""
    text texts sentence sentences content review tweet comment message document utterance body sms string sent
    rawcontent textpair reviewtext reviewbody tweettext commenttext premise hypothesis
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
# Of those, the ones that as often describe a row as label it.
DESCRIPTIONS = _words("category topic tag")
SCORES = _words("score similarity relatednessscore similarityscore")
METADATA = _words("""
    id idx index uid uuid guid key row no unnamed source url domain file filename path split set fold lang language
    date time timestamp year month day author user username version license dump length len count tokens words
    weight subset script ext nlines bucket shard crawl snapshot meta metadata added created digest hash
""")
# In the name of a column that says where a document was found, or how it was measured for pre-training.
PROVENANCE = _words("""
    url domain source dump crawl snapshot warc license subset collection repo meta metadata token tokens perplexity
    language
""")
# Names of labels that no pipeline adds to documents for pre-training.
VERDICTS = _words("""
    class classindex classid classname labelid labeltext labelname target y sentiment polarity intent emotion stance
    rating stars spam isspam toxic istoxic fake isfake generated
""")
SPLITS = _words("test testing dev val valid validation eval holdout unsup")

WRAPPERS = _words("""
    data rows records examples items instances samples results dataset annotations train
""")

CHATS = _words("messages conversations conversation dialogue dialog chat turns")
PREFERENCES = [("chosen", "rejected"), ("chosenresponse", "rejectedresponse"), ("responsechosen", "responserejected")]
CONVERSATIONS = [*CHATS[:3], "chosen", "rejected", "translation"]
# A prompt is all of these columns, in this order. The response is the first of its names.
PREAMBLES = _words("system systemprompt systemmessage tools functions history")
PROMPTS = _words("instruction prompt context passage question query problem input inputs user human")
RESPONSES = _words("completion response reply output outputs solution answer assistant target targets")

ROLE_KEYS, CONTENT_KEYS = ["role", "from", "speaker"], ["content", "value", "text"]
ROLES = {
    alias: role
    for role, aliases in {
        "system": "system developer",
        "user": "user human prompter customer client",
        "assistant": "assistant gpt chatgpt model bot chatbot ai agent bard bing claude",
        "tool": "tool observation function function_response tool_response ipython",
        "tool_call": "tool_call function_call",
    }.items()
    for alias in _words(aliases)
}
SAID = ["assistant", "reasoning", "tool_call"]  # the roles that a model is trained to write

TARGETS = _words("target tgt trg translation")
LANGUAGES = {"source", "src", *TARGETS} | set(
    _words("""
    af am ar az be bg bn bs ca cs cy da de el en eo es et eu fa fi fr ga gl gu ha he hi hr hu hy id ig is it ja ka kk km
    kn ko lo lt lv mk ml mn mr ms mt my nb ne nl nn no pa pl ps pt ro ru si sk sl so sq sr sv sw ta te th tl tr uk ur uz
    vi xh yo zh zu ara ben ces cmn dan deu ell eng fas fin fra heb hin hun ind ita jpn kor nld pol por ron rus spa swe
    swh tha tur ukr vie zho arabic bengali chinese czech danish dutch english finnish french german greek hebrew hindi
    indonesian italian japanese korean persian polish portuguese romanian russian spanish swahili swedish tamil thai
    turkish ukrainian urdu vietnamese
""")
)
KNOWN = frozenset(
    [*TEXTS, *COMPANIONS, *LABELS, *OUTCOMES, *CONVERSATIONS, "id", "idx", "index"]
    + [stem + mark for stem in ("text", "sentence", "question") for mark in "12ab"]
) - {"y"}

_TEXT = re.compile(rf"[12]?({'|'.join(TEXTS)})[12ab]?|question[12]")


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def is_text_name(name: str) -> bool:
    return bool(_TEXT.fullmatch(plain(name)))


def language(name: str) -> str | None:
    """The language or side that a name stands for, as in `de`, `pt-BR`, `sentence_eng_Latn` or `source_text`."""
    found = re.fullmatch(
        r"(?:(?:text|sentence)\W)?([a-z]+)(?:\W(?:text|sentence|[a-z]{2}|latn|cyrl|arab|deva|han[st]))?",
        name.strip().lower().replace("_", "-"),
    )
    return found[1] if found and found[1] in LANGUAGES and not name.lower().endswith(("_id", "-id")) else None


def is_metadata_name(name: str) -> bool:
    """Judged by the last word, as in `user_id`, `createdDate` or `Unnamed: 0`; or the one before, as in `set_name`."""
    *before, last = _parts(name)
    return (before[-1] if before and last == "name" else last) in METADATA or name.startswith("__index_level")


def is_label_name(name: str) -> bool:
    return plain(name) in (*LABELS, *OUTCOMES) or is_outcome_name(name)


def is_outcome_name(name: str) -> bool:
    """As in `airline_sentiment`, `hateLabel` or `is_spam`."""
    words = _parts(name)
    return len(words) > 1 and (words[-1] in ("label", "class", "sentiment") or words[0] == "is")


def is_provenance_name(name: str) -> bool:
    return any(word in PROVENANCE for word in _parts(name))


def is_verdict_name(name: str) -> bool:
    """A label's name even among the many that describe a crawled document, unlike `topic`, `quality` or `is_vendor`."""
    return plain(name) in VERDICTS or _parts(name)[-1] in ("label", "sentiment")


def is_split_name(path: str) -> bool:
    """As in `test.csv`, `dev_matched.tsv` or `validation/part-0.parquet`."""
    *_, folder, file = ["", *re.split(r"[/\\]", path)]
    return folder.lower() in SPLITS or any(word in SPLITS for word in _parts(file))


def _parts(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)] or [""]


def text_order(name: str) -> tuple[int, str]:
    order, key = [*COMPANIONS[:3], *TEXTS, *COMPANIONS[3:]], plain(name)
    stem = match[1] or "question" if (match := _TEXT.fullmatch(key)) else key
    return (order.index(stem), key) if stem in order else (len(order), "")
