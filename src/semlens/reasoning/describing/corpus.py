"""How often captions join two things in some way, by the counts in a store of knowledge."""

from collections import Counter
from collections.abc import Iterator

from semlens.knowledge import everyday
from semlens.knowledge.kinds import is_kind
from semlens.knowledge.naming import category
from semlens.knowledge.store import Fact, Knowledge, concept
from semlens.language import noun


def stated(name: str, knowledge: Knowledge) -> Iterator[Fact]:
    """The asserted triples whose subject has this name or another for its category, as "man" for "person"."""
    kind = category(noun(concept(name)))
    others = (other.lemma for other, own in everyday().category.items() if own == kind)
    for word in dict.fromkeys([concept(name), kind.lemma, *others]):
        yield from (fact for fact in knowledge.about(word) if fact.head == word and fact.weight > 0)


def predicates(subject: str, other: str, knowledge: Knowledge) -> Counter[str]:
    """Those in words, such as "sit on"; not ConceptNet's, such as "IsA"."""
    counts, kind = Counter[str](), category(noun(concept(other))).lemma
    for fact in stated(subject, knowledge):
        if fact.relation.islower() and (fact.tail == kind.rpartition(" ")[2] or is_kind(fact.tail, kind)):
            counts[fact.relation] += round(fact.weight)
    return +counts
