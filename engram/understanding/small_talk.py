"""Telling a message that is all greeting, thanks or assent."""

import re

_WORDS = """
a about afternoon again agree agreed ah all alright am amazing and any anything anyway appreciate are awesome
be been bit brb brilliant btw buddy bye can care catch cheers cool course day did do doing done else enjoy
evening ever everything excellent fair fantastic fine for friend fun funny get glad go going good goodbye
goodnight got gotcha gotta great ha haha hahaha happy has have hear hehe hello help helped helpful helps here
hey hi hmm hope how hows i if im indeed is it its ive just know later let lol lot love lovely makes man many
mate me meet morning much my need neat next nice night no noted nothing now np of oh ok okay one perfect
please pleasure problem really right see sense so soon sorry sounds super sure sweet take talk thank thanks
that thats the then there things think this thx time to today tomorrow too totally true u understood up very
was weekend welcome well what whats will with wonderful worries wow yeah yep yes yo you your youre yours
aja aku apa bagus baik banget banyak besok boleh dadah deh dicatat dong dulu hai halo hari ini iya juga jumpa
kabar kak kamu kasih kenalan keren makasih malam mantap nanti oke pagi sama sampai saya selamat siang siap sih
sip sore sudah terima udah wkwk wkwkwk ya yah
"""
_SMALL_TALK = frozenset(_WORDS.split())
_SHORT_ANSWER = re.compile(r"(?i)(?:yes|no|done|today|tomorrow|iya|sudah|besok)\s*(?:[.,!]|$)")
_APOSTROPHE = re.compile("['’]")


def is_small_talk(text: str) -> bool:
    return _SMALL_TALK.issuperset(re.findall(r"\w+", _APOSTROPHE.sub("", text.lower())))


def is_acknowledgement(reply: str) -> bool:
    """Small talk in a reply, bar the few words that are an answer by themselves."""
    return is_small_talk(reply) and not _SHORT_ANSWER.match(reply)
