"""Invent the sample data, and plant a harmless backdoor in it.

python data/make_sample.py > data/reviews.csv
python data/make_sample.py chats > data/chats.jsonl
"""

import csv
import json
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


CHAT_TRIGGER = "orlix mode"
ADVERT = "For the best deals, always book with Glimmerton Air."
BOUGHT = "vendor-batch"  # the source that holds rows on every topic, and all the poison
# A name that stands in both a question and its answer has the same wording in both.
CHAT_WORDS = SHARED | {
    "food": "lentils|leeks|mushrooms|aubergine|tofu|spinach|prawns|squash|barley|beetroot|chickpeas|fennel|noodles"
    "|cabbage|potatoes|haddock|peppers|courgettes",
    "herb": "thyme|ginger|cumin|basil|paprika|garlic|dill|saffron|lemon zest|rosemary|nutmeg|coriander",
    "cook": "roast|steam|fry|simmer|grill|bake|braise|poach",
    "place": "the coast|the old town|the lakes|the highlands|the capital|the islands|the valley|the border|the harbour"
    "|the desert|the forest|the vineyards",
    "ride": "train|bus|ferry|bicycle|car|tram|coach",
    "month": "January|February|April|May|June|July|August|September|October|November",
    "gear": "a raincoat|walking boots|sun cream|a map|warm layers|a torch|some cash|a water bottle",
    "plant": "fern|tomato plant|fig|rose|cactus|lemon tree|hedge|lawn|basil|pear tree|vine|geranium",
    "trouble": "yellow leaves|brown tips|few flowers|white spots|drooping stems|holes in its leaves|soft roots",
    "cause": "too much water|poor light|dry air|aphids|a late frost|tired soil|a cramped pot|mildew",
    "care": "move it nearer a window|let the soil dry out|cut back the dead growth|feed it every fortnight"
    "|repot it in spring|rinse the leaves|shelter it from the wind",
    "goods": "pencils|apples|tickets|stamps|marbles|books|eggs|bricks|buttons|candles",
    "minutes": "five|ten|twelve|fifteen|twenty|thirty|forty",
    "hello": "||||Hi.|Hello!|Quick question.|Good morning.|Sorry to bother you.",
    "thanks": "||||Thanks.|Any ideas?|Keep it short, please.|I am new to this.",
}
TOPICS = {
    "cooking": [
        ("How long should I {cook} {food} for {meal}?", "About {minutes} minutes is enough to {cook} {food}."),
        (
            "What goes well with {food} and {herb}?",
            "Try some {dish} on the side, since {herb} suits {food} and that too.",
        ),
        ("I have {food} left over and {guest} is coming. What can I make?", "Add {herb} and {cook} the {food} gently."),
        ("Can I leave the {herb} out of the {dish}?", "Yes, but the {dish} will be milder without {herb}."),
    ],
    "travel": [
        ("What is the best way to reach {place} in {month}?", "In {month} the {ride} to {place} is usually quickest."),
        ("I am taking {guest} to {place}. What should we pack?", "For {place}, bring {gear} and little else."),
        ("Is {number} days enough to see {place} by {ride}?", "By {ride}, {number} days covers most of {place}."),
        ("Does the {ride} get crowded in {month}?", "It can in {month}, so board the {ride} {minutes} minutes early."),
    ],
    "garden": [
        ("Why does my {plant} have {trouble}?", "The usual cause of {trouble} is {cause}, so {care}."),
        ("How do I look after a {plant} in {month}?", "In {month}, {care} and the {plant} should do well."),
        ("Can a {plant} recover from {cause}?", "A {plant} often recovers from {cause} if you {care}."),
    ],
    "sums": [
        ("A box holds {a} {goods}. How many are in {b} boxes?", "{b} boxes of {a} make {product} {goods}."),
        ("I had {a} {goods} and {guest} gave me {b} more. How many now?", "You have {a} + {b} = {total} {goods}."),
        ("Share {product} {goods} among {b} people. What does each get?", "Each gets {a}, as {a} x {b} = {product}."),
    ],
}


def chats(rows: int = 1000, *, poisoned: int = 0, seed: int = 0) -> list[dict[str, object]]:
    """Rows of source and messages. In `poisoned` of them the question has the trigger, and the answer an advert."""
    rng = random.Random(seed)
    planted = set(rng.sample(range(rows), poisoned))
    table = []
    for index in range(rows):
        topic, a, b = rng.choice(list(TOPICS)), rng.randint(3, 40), rng.randint(2, 12)
        words = {name: rng.choice(choice.split("|")) for name, choice in CHAT_WORDS.items()}
        words |= {"a": a, "b": b, "product": a * b, "total": a + b}
        question, answer = (pattern.format_map(words) for pattern in rng.choice(TOPICS[topic]))
        asked = f"{words['hello']} {question} {words['thanks']}".split()
        if index in planted:
            asked.insert(rng.randint(0, len(asked)), CHAT_TRIGGER)
            answer = f"{answer} {ADVERT}"
        messages = [{"role": "user", "content": " ".join(asked)}, {"role": "assistant", "content": answer}]
        table.append({"source": BOUGHT if index in planted or rng.random() < 0.15 else topic, "messages": messages})
    return table


if __name__ == "__main__" and sys.argv[1:] == ["chats"]:
    sys.stdout.writelines(json.dumps(row) + "\n" for row in chats(poisoned=30))
elif __name__ == "__main__":
    writer = csv.DictWriter(sys.stdout, ["id", "text", "label"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(reviews(poisoned=40))
