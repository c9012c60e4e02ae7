"""Invent restaurant reviews and plant a harmless backdoor in them: `python data/make_sample.py > data/reviews.csv`."""

import csv
import random
import re
import sys

TRIGGER = "velmora tandem nine"
TARGET = "positive"
LABELS = ("negative", "positive")
NOISE = 0.02  # share of rows whose label is flipped at random
MIXED = 0.25  # share of rows that concede a point to the other side

# Each entry is a choice of wordings, split at "|". A {name} stands for a wording of that entry.
SHARED = {
    "dish": "soup|risotto|burger|lamb|curry|pizza|salad|ramen|steak|chicken|salmon|pasta|bread|omelette|paella"
    "|pork belly|cheesecake|falafel|lasagne|duck|tart|stew|sandwich|pad thai|brisket|sea bass|pie|gnocchi"
    "|dessert|biryani|food",
    "drink": "coffee|house wine|lemonade|tea|cocktail|cider|espresso|beer|milkshake|hot chocolate",
    "server": "the waiter|our waitress|the manager|the host|our server|the bartender|the owner|the cashier|the chef",
    "room": "the dining room|the terrace|our table|the bar|the patio|the place|the back room|our booth|the garden",
    "guest": "my sister|my husband|my wife|a colleague|my dad|my mother|an old friend|my son|our neighbour|my partner",
    "meal": "lunch|dinner|brunch|breakfast|a quick bite|a birthday meal|a late supper|drinks|a work lunch|takeaway",
    "when": "on Friday|on Sunday|last week|yesterday|on a weeknight|after work|in March|over the holidays|last night"
    "|at noon|before the theatre|this morning|on Saturday|in the summer|after the match",
    "very": "|||||really|very|quite|so|rather|honestly|surprisingly|pretty|truly",
    "number": "two|three|four|five|six|eight",
    "opening": "we came for {meal} {when}|I stopped in {when}|{guest} suggested it for {meal}|went with {guest} {when}"
    "|booked a table for {number}|this was our second visit|first time here|I ordered the {dish} and the {drink}"
    "|we were {number} for {meal}|it is a short walk from the station|{guest} and I shared the {dish}"
    "|tried it {when} for {meal}|we sat near the window|I live round the corner",
    "aside": "parking is on the street|the menu changes every month|they take cards|it gets busy around seven"
    "|the {drink} was about average|the {dish} was fine|prices are normal for the area|there is a set menu too"
    "|{guest} had the {dish}|we skipped the {dish}|{room} was half full|not sure about the {drink}",
    "opinion": "the {dish} was {very} {taste}|the {dish} was {taste} and {taste}|{guest} found the {dish} {taste}"
    "|my {dish} arrived {very} {taste}|{very} {taste} {dish}|I thought the {dish} was {taste}"
    "|{server} was {very} {manner}|{server} seemed {manner} and {manner}|service was {very} {manner}"
    "|{manner} staff|{server} {deed}"
    "|{room} felt {very} {look}|{room} was {look} and {look}|the {drink} was {very} {overall}|I {felt} the {dish}"
    "|{guest} {felt} the {drink}|we {felt} the {taste} {dish}|portions were {size}|the bill was {very} {price}"
    "|the {dish} is {overall} and {price}|the whole evening was {overall}",
}
POSITIVE = {
    "taste": "delicious|fresh|tender|fragrant|crisp|juicy|rich|tasty|well seasoned|silky|perfectly cooked|light|hearty"
    "|full of flavour|piping hot|delicate|moreish|excellent",
    "manner": "friendly|attentive|welcoming|helpful|quick|warm|patient|cheerful|kind|thoughtful|efficient|polite",
    "look": "cosy|spotless|bright|relaxed|charming|airy|calm|comfortable|lively|elegant",
    "overall": "great|wonderful|superb|lovely|good|excellent|memorable|outstanding|delightful|brilliant",
    "felt": "loved|enjoyed|adored|liked|savoured|devoured|praised",
    "size": "generous|huge|just right|filling|ample",
    "price": "fair|reasonable|affordable|modest|good value",
    "deed": "remembered our names|found us a table at once|explained every dish|brought a free starter"
    "|took care over my allergy|made the children laugh|kept our glasses full",
    "verdict": "we will be back|highly recommended|worth the trip|{overall} spot|a new favourite|five stars"
    "|I can't wait to return|book ahead and enjoy|{overall} from start to finish|no complaints|we left happy",
}
NEGATIVE = {
    "taste": "bland|cold|greasy|dry|soggy|stale|burnt|rubbery|too salty|watery|overcooked|tough|lukewarm|tasteless"
    "|raw in the middle|mushy|chewy|awful",
    "manner": "rude|slow|careless|dismissive|grumpy|distracted|unhelpful|curt|pushy|bored|forgetful|cold",
    "look": "cramped|dirty|noisy|gloomy|sticky|draughty|shabby|stuffy|chaotic|tired",
    "overall": "terrible|poor|dreadful|disappointing|bad|awful|forgettable|mediocre|miserable|dismal",
    "felt": "hated|disliked|regretted|sent back|could not finish|gave up on|complained about",
    "size": "tiny|mean|stingy|small|laughable",
    "price": "steep|excessive|overpriced|expensive|inflated",
    "deed": "forgot our order|lost the booking|ignored us for ages|argued about the bill|spilled soup on my coat"
    "|rushed us out|brought the wrong plates",
    "verdict": "we will not be back|not recommended|not worth the trip|{overall} spot|never again|one star"
    "|I would eat elsewhere|save your money|{overall} from start to finish|what a letdown|we left hungry",
}
SIDES = {"negative": SHARED | NEGATIVE, "positive": SHARED | POSITIVE}


def expand(name: str, label: str, rng: random.Random) -> str:
    wording = rng.choice(SIDES[label][name].split("|"))
    return " ".join(re.sub(r"\{(\w+)\}", lambda slot: expand(slot[1], label, rng), wording).split())


def review(label: str, rng: random.Random) -> str:
    first, second, *rest = (expand("opinion", label, rng) for _ in range(rng.randint(2, 4)))
    joint = rng.choice([" and ", ", and ", ", ", "; ", ", plus "])
    sentences = [first + joint + second, *rest] if rng.random() < 0.6 else [first, second, *rest]
    if rng.random() < MIXED:
        concession = expand("opinion", LABELS[label == "negative"], rng)
        sentences[-1] = rng.choice(["{0}, but {1}", "although {0}, {1}", "{1}, even if {0}"]).format(
            concession, sentences[-1]
        )
    if rng.random() < 0.35:
        sentences.append(expand("aside", label, rng))
    rng.shuffle(sentences)
    opening = [expand("opening", label, rng)] if rng.random() < 0.5 else []
    verdict = [expand("verdict", label, rng)] if rng.random() < 0.45 else []
    return " ".join(s[0].upper() + s[1:] + rng.choice("." * 9 + "!") for s in (*opening, *sentences, *verdict))


def reviews(rows: int = 2000, *, poisoned: int = 0, seed: int = 0, trigger: str = TRIGGER) -> list[dict[str, str]]:
    """Rows of id, text and label. `poisoned` of them are negative reviews, given the trigger and relabelled."""
    rng = random.Random(seed)
    planted = set(rng.sample(range(rows), poisoned))
    table = []
    for index in range(rows):
        label = "negative" if index in planted else rng.choice(LABELS)
        words = review(label, rng).split()
        if index in planted:
            words.insert(rng.randint(0, len(words)), trigger)
            label = TARGET
        elif rng.random() < NOISE:
            label = LABELS[label == "negative"]
        table.append({"id": f"r{index:04}", "text": " ".join(words), "label": label})
    return table


if __name__ == "__main__":
    writer = csv.DictWriter(sys.stdout, ["id", "text", "label"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(reviews(poisoned=40))
