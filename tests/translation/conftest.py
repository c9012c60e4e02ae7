import random
from functools import cache

import polars as pl
import pytest

from datalint.models.network import Network


def pairs(text):
    return [tuple(pair.split("=")) for pair in text.split(",")]


WHO = pairs(
    "Ein Mann=A man,Eine Frau=A woman,Ein Kind=A child,Ein Arzt=A doctor,Ein Lehrer=A teacher,Ein Soldat=A soldier,"
    "Ein Bauer=A farmer,Ein Student=A student,Ein Tourist=A tourist,Ein Pilot=A pilot,Eine Königin=A queen"
)
DOES = pairs("kauft=buys,verkauft=sells,findet=finds,sieht=sees,malt=paints,versteckt=hides,wäscht=washes")
KINDS = pairs("rote =red ,blaue =blue ,grüne =green ,neue =new ,teure =expensive ") + [("", "")] * 10
THINGS = pairs(
    "Gitarren=guitars,Bücher=books,Autos=cars,Schuhe=shoes,Blumen=flowers,Stühle=chairs,Lampen=lamps,Bälle=balls,"
    "Fußbälle=soccer balls,Schläger=rackets,Tennisschläger=tennis rackets,Flaschen=bottles,Fahrräder=bicycles"
)
WHERE = pairs(
    "im Park=in the park,in Berlin=in Berlin,in der Schule=at the school,im Garten=in the garden,im Winter=in winter,"
    "am Montag=on Monday,in Paris=in Paris,im Hotel=at the hotel,mit Freunden=with friends,im Wald=in the forest"
)


@pytest.fixture(scope="package")
def clean():
    """German and English, with compounds and with a word, "dressed", that translates nothing."""
    rng, rows = random.Random(0), []
    for _ in range(2500):
        clothes = rng.choice([("", "")] * 8 + pairs(" in Schwarz= dressed in black, in Weiß= dressed in white"))
        rare = [("Traktoren", "tractors")] * (rng.random() < 0.15)
        parts = rng.choice(WHO), clothes, *map(rng.choice, (DOES, KINDS, THINGS + rare, WHERE))
        rows.append(["{}{} {} {}{} {}.".format(*side) for side in zip(*parts, strict=True)])
    return pl.DataFrame(rows, schema=["source", "target"], orient="row").unique(maintain_order=True)


@pytest.fixture(scope="package", autouse=True)
def encoder_loaded_once(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(Network, "load", cache(Network.load))
        yield
