"""Templates of JSON, in which some parts are left to chance."""

from dataclasses import dataclass
from random import Random
from typing import Any

Json = Any


@dataclass(frozen=True)
class Choice:
    """Mostly one of `usual`, and now and then one of `odd`."""

    usual: tuple[Json, ...]
    odd: tuple[Json, ...] = ()

    def rarely(self, *odd: Json) -> "Choice":
        return Choice(self.usual, odd)


@dataclass(frozen=True)
class Maybe:
    """A member or an item that is there with this probability."""

    probability: float
    template: Json


def one(*usual: Json) -> Choice:
    return Choice(usual)


def often(template: Json) -> Maybe:
    return Maybe(0.4, template)


def some(template: Json) -> Maybe:
    return Maybe(0.12, template)


def rare(template: Json) -> Maybe:
    return Maybe(0.015, template)


def roll(template: Json, random: Random, oddness: float) -> Json:
    def is_there(part: Json) -> bool:
        return not isinstance(part, Maybe) or random.random() < part.probability

    match template:
        case Maybe():
            return roll(template.template, random, oddness)
        case Choice():
            options = template.odd if template.odd and random.random() < oddness else template.usual
            return roll(random.choice(options), random, oddness)
        case dict():
            return {key: roll(value, random, oddness) for key, value in template.items() if is_there(value)}
        case list():
            return [roll(item, random, oddness) for item in template if is_there(item)]
    return template


def places(value: Json) -> list[tuple[Json, Json]]:
    """Each map or list inside the value, with each of its keys."""
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    return [place for key in keys for place in [(value, key), *places(value[key])]]


def damage(value: Json, random: Random) -> None:
    """Removes, empties or repeats one part. Its type stays, as the API server would see to."""
    if not (found := places(value)):
        return
    parent, key = random.choice(found)
    match random.randrange(3):
        case 0:
            del parent[key]
        case 1 if isinstance(parent, list):
            parent.append(roll(parent[key], random, 0))
        case _ if parent[key] is not None:
            parent[key] = type(parent[key])()
