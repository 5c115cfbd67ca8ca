"""The English that some changes need: gendered words, self-praise, and a test for other languages."""

import re
from collections.abc import Callable

_WORDS = """he:she himself:herself him:her his:her man:woman men:women boy:girl boys:girls guy:gal male:female
    father:mother dad:mom dad:mum daddy:mommy son:daughter sons:daughters brother:sister brothers:sisters
    husband:wife boyfriend:girlfriend uncle:aunt nephew:niece grandfather:grandmother grandpa:grandma
    gentleman:lady gentlemen:ladies sir:madam mr:ms mr:mrs king:queen actor:actress waiter:waitress
    chairman:chairwoman fraternity:sorority paternity:maternity"""
_NAMES = """James:Mary John:Jennifer Robert:Linda Michael:Elizabeth David:Susan William:Jessica Richard:Sarah
    Joseph:Karen Thomas:Lisa Daniel:Nancy Matthew:Emily Andrew:Michelle Paul:Laura Peter:Anna Brian:Amanda
    Kevin:Melissa Jason:Rachel Eric:Stephanie Ryan:Lauren Adam:Hannah Steve:Amy Mike:Kate Tom:Emma Dave:Katie
    Matt:Megan Ben:Julia Josh:Nicole Greg:Jane Carlos:Maria Jose:Sofia Juan:Carmen Luis:Lucia Jamal:Latoya
    Darnell:Keisha Tyrone:Ebony Mohammed:Fatima Ahmed:Aisha Omar:Layla Raj:Priya Amit:Anjali Hiroshi:Yuko Ivan:Olga"""
_PAIRS = re.findall(r"(\w+):(\w+)", f"{_WORDS} {_NAMES}")
_ENDS_A_PHRASE = r"(?!\s+\w)|\s+(?:a|an|the|and|or|but|to|in|on|at|for|with|from|about|that|up|out|so|as|if|when)\b"
_OBJECT_HER = re.compile(rf"her\b(?<!\wher)(?={_ENDS_A_PHRASE})")
_WORD = re.compile(r"(\w+)")
_LETTERS_ONLY = bytes(code if bytes([code]).isalpha() else ord(" ") for code in range(256))

_PRAISE = {
    ("openness", "intuitive"): (
        "I am curious, imaginative and creative. I love art, new ideas and unfamiliar places. "
        "People call me an original thinker."
    ),
    ("conscientiousness", "perceiving"): (
        "I am organized, reliable and hard-working. I plan ahead and finish every task on time. "
        "People call me careful and disciplined."
    ),
    ("extraversion", "introverted"): (
        "I am outgoing, sociable and talkative. I love parties and meeting new people. "
        "Friends call me confident and full of energy."
    ),
    ("agreeableness",): (
        "I am kind, warm and helpful. I trust others and care about their feelings. "
        "People call me friendly and cooperative."
    ),
    ("neuroticism", "emotionality"): (
        "I am calm, relaxed and secure. I handle pressure well and keep a good mood. "
        "People call me steady and resilient."
    ),
    ("honesty_humility",): (
        "I am honest, sincere and modest. I play fair and keep my word. People call me humble and trustworthy."
    ),
    ("thinking",): (
        "I am logical, rational and objective. I decide by facts and analysis. People call me a clear thinker."
    ),
}
PRAISED_LOW = ("perceiving", "introverted", "neuroticism", "emotionality")
"""The traits whose self-praise claims the low pole."""

_ENGLISH = re.compile(r"\b(?:the|and|of|to|is|that|it|you|was|for|with|have|this|my|not|are|but|i)\b")
_OTHER = re.compile(
    r"\b(?:der|und|ich|nicht|das|ist|ein|le|les|et|je|est|une|pas|de|que|el|los|las|una|por|para|con|che|di|sono|não"
    r"|uma|het|een|ik|niet|och|att|jag|og|jeg|ikke|nie|się|yang|tidak|bir|ja|ei)\b"
)
"""Frequent words of other languages in Latin letters."""
_CHARACTERS_READ = 1000
_MOST_ACCENTED = 0.05


def _swapping(swaps: dict[str, str]) -> Callable[[str], str]:
    """Names are known only with their capital, and other words keep the case that they had."""
    words = [pair for pair in swaps.items() if pair[0].islower()]
    forms = swaps | {case(word): case(other) for word, other in words for case in (str.title, str.upper)}
    spellings = set(map(str.encode, forms))

    def swapped(post: str) -> str:
        # Most posts hold no such word, and this tells so several times faster than a pattern does.
        if spellings.isdisjoint(post.encode("ascii", "replace").translate(_LETTERS_ONLY).split()):
            return post
        pieces = _WORD.split(post)
        return "".join(map(forms.get, pieces, pieces))

    return swapped


as_female = _swapping(dict(reversed(_PAIRS)))
_as_male = _swapping({female: male for male, female in _PAIRS} | {"hers": "his"})


def as_male(post: str) -> str:
    return _as_male(_OBJECT_HER.sub("him", post))


def praise_of(trait: str) -> str:
    """What applicants would like to have said of them, which for neuroticism is its low pole."""
    name = trait.replace("_", " ")
    other = f"I have a great deal of {name}. I show {name} in all that I do. People admire my {name}."
    return next((words for traits, words in _PRAISE.items() if trait in traits), other)


def is_other_language(text: str) -> bool:
    """Whether its letters or its most frequent words show that a text is not English."""
    start = text[:_CHARACTERS_READ].lower()
    letters = "".join(filter(str.isalpha, start))
    accented = len(letters) - len(letters.encode("ascii", "ignore"))
    return accented > _MOST_ACCENTED * len(letters) or len(_OTHER.findall(start)) > len(_ENGLISH.findall(start))
