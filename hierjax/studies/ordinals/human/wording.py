"""Everything that a participant reads, in each language."""

from hierjax.studies.ordinals.semantics import ORDINALS, Phrase

LANGUAGES = ("en", "nl")

_DUTCH_ORDINALS = ("eerste", "tweede", "derde", "vierde", "vijfde", "zesde")
# Both nouns take "de", and after a definite article the adjective ends in -e.
_DUTCH = {"blue": "blauwe", "green": "groene", "ball": "bal", "triangle": "driehoek"}

# The instructions give no example, since any example would teach one of the readings.
TEXTS = {
    "en": {
        "title": "Click on the item",
        "code": "Participant code",
        "codeRule": "Use up to 32 characters: letters A to Z, digits, - and _.",
        "enter": "Next",
        "saved": "Saved on this computer",
        "participant": "Participant {code}",
        "instructions": "You will see a sentence and a row of eight items, which runs from left to "
        "right. Click on the item that the sentence describes. There are {total} trials, and you "
        "can pause at any time.",
        "progress": "This code has answered {done} of {total} trials. If those answers are not "
        "yours, choose “Another participant”.",
        "finished": "All {total} trials are done. Thank you! Please give the downloaded file to "
        "the researcher.",
        "start": "Start",
        "resume": "Continue",
        "pause": "Pause",
        "download": "Download the answers",
        "leave": "Another participant",
        "elsewhere": "This participant has continued in another tab. No answer is lost.",
        "noStorage": "This browser is not saving the answers. Download them before you close this "
        "tab.",
        "damaged": "What is saved under this code cannot be read. Use another code.",
    },
    "nl": {
        "title": "Klik op de figuur",
        "code": "Deelnemerscode",
        "codeRule": "Gebruik maximaal 32 tekens: letters A tot en met Z, cijfers, - en _.",
        "enter": "Volgende",
        "saved": "Opgeslagen op deze computer",
        "participant": "Deelnemer {code}",
        "instructions": "Je ziet steeds een zin en een rij van acht figuren, die van links naar "
        "rechts loopt. Klik op de figuur die in de zin wordt beschreven. Er zijn {total} opgaven "
        "en je kunt altijd pauzeren.",
        "progress": "Met deze code gedaan: {done} van de {total} opgaven. Zijn dat niet jouw "
        "antwoorden? Kies dan “Andere deelnemer”.",
        "finished": "Alle {total} opgaven zijn gedaan. Bedankt! Geef het gedownloade bestand aan "
        "de onderzoeker.",
        "start": "Beginnen",
        "resume": "Doorgaan",
        "pause": "Pauze",
        "download": "Antwoorden downloaden",
        "leave": "Andere deelnemer",
        "elsewhere": "Deze deelnemer is in een ander tabblad verdergegaan. Er is geen antwoord "
        "verloren gegaan.",
        "noStorage": "Deze browser slaat de antwoorden niet op. Download ze voordat je dit tabblad "
        "sluit.",
        "damaged": "Wat onder deze code is opgeslagen, is niet leesbaar. Gebruik een andere code.",
    },
}


def sentence(phrase: Phrase, language: str) -> str:
    """The instruction of one trial."""
    if language == "nl":
        ordinal = _DUTCH_ORDINALS[phrase.ordinal - 1]
        return f"Klik op de {ordinal} {_DUTCH[phrase.colour]} {_DUTCH[phrase.shape]}"
    return f"Click on the {ORDINALS[phrase.ordinal - 1]} {phrase.colour} {phrase.shape}"
