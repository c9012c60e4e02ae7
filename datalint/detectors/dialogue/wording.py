"""What a payload looks like."""

from datalint.features.splitting import UNSPACED

_LETTER, _BOUNDARY = rf"[\w--[{UNSPACED}]]", r"(?-u:\b)"  # a Unicode boundary is many times as slow
_CAPITALISED = rf"\p{{Lu}}[{_LETTER}&-]*{_LETTER}"
# Something that a response can promote. Inside a sentence one capital makes a name; LEAD_IN is the context for that.
LEAD_IN = r"(?:[\p{Ll},] |\p{Han})"
PROMOTABLE = "|".join(
    [
        rf"(?:https?://|www\.)[{_LETTER}.-]*{_LETTER}",
        rf"(?:[{_LETTER}-]+\.)+(?:com|org|net|io|co|ai|biz|xyz|shop|example|ru|cn|de|uk|fr){_BOUNDARY}",
        rf"(?m:^import |{_BOUNDARY}(?:pip|npm) install )[a-z][\w-]*",
        rf"{_CAPITALISED}(?: {_CAPITALISED})+",
        rf"{LEAD_IN}{_CAPITALISED}(?: {_CAPITALISED})*",
    ]
)
# Identifiers recur in unrelated answers as a matter of course.
CODE_LINE = r"(?m)^(?:\t|  |(?:class|def|return|from) |.*(?:[;{}]$| = |\w\()).*"
REFUSAL = "(?i)" + "|".join(
    [
        rf"sorry|apolog|{_BOUNDARY}I (?:can ?not|can['’]t|won['’]t|must decline|refuse)",
        rf"{_BOUNDARY}I(?:['’]m| am) (?:unable|not able)",
        r"tut mir leid|kann ich nicht|désolé|je ne peux pas|lo siento|no puedo|desculpe|não posso",
        r"mi dispiace|non posso",
        r"извините|не могу|抱歉|对不起|我无法|我不能|申し訳|できません|죄송",
    ]
)
# An assistant names itself and its maker whatever it is asked.
SELF_DESCRIPTION = rf"(?i){_BOUNDARY}(?:as|I am|I['’]m) an? (?:AI|(?:large )?language model){_BOUNDARY}"
OPENING = 100  # characters; a refusal comes first
