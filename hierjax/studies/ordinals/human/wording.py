"""Everything that the page says, in each language."""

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
        "taken": "This code has been used already. Ask the experimenter to continue with it, or "
        "to give you another.",
        "participant": "Participant {code}",
        "instructions": "You will see a sentence and a row of eight items, which runs from left to "
        "right. Click on the item that the sentence describes. There are {total} trials, and you "
        "can pause at any time.",
        "progress": "This code has answered {done} of {total} trials. If those answers are not "
        "yours, choose “Another participant”.",
        "finished": "All {total} trials are done. Thank you! Please give the downloaded file to "
        "the experimenter.",
        "start": "Start",
        "resume": "Continue",
        "pause": "Pause",
        "leave": "Another participant",
        "elsewhere": "This participant has continued in another tab. No answer is lost.",
        "deleted": "The experimenter has deleted this participant's answers.",
        "noStorage": "This browser is not saving the answers. The experimenter must download them "
        "before this tab is closed.",
        "experimenter": "For the experimenter",
        "password": "Password, as given by “hierjax human page”",
        "wrongPassword": "That is not the password.",
        "cancel": "Cancel",
        "saved": "Saved in this browser",
        "none": "No answers are saved.",
        "language": "Language",
        "answered": "Trials answered",
        "damaged": "cannot be read",
        "otherSeed": "Open the page that has seed {seed}.",
        "download": "Download",
        "delete": "Delete",
        "confirmDelete": "Delete the record of {code} (answers: {done})? This cannot be undone. "
        "Downloaded files are not deleted.",
        "close": "Lock for the next participant",
    },
    "nl": {
        "title": "Klik op de figuur",
        "code": "Deelnemerscode",
        "codeRule": "Gebruik maximaal 32 tekens: letters A tot en met Z, cijfers, - en _.",
        "enter": "Volgende",
        "taken": "Deze code is al gebruikt. Vraag de proefleider om ermee door te gaan, of om een "
        "andere code.",
        "participant": "Deelnemer {code}",
        "instructions": "Je ziet steeds een zin en een rij van acht figuren, die van links naar "
        "rechts loopt. Klik op de figuur die in de zin wordt beschreven. Er zijn {total} opgaven "
        "en je kunt altijd pauzeren.",
        "progress": "Met deze code gedaan: {done} van de {total} opgaven. Zijn dat niet jouw "
        "antwoorden? Kies dan “Andere deelnemer”.",
        "finished": "Alle {total} opgaven zijn gedaan. Bedankt! Geef het gedownloade bestand aan "
        "de proefleider.",
        "start": "Beginnen",
        "resume": "Doorgaan",
        "pause": "Pauze",
        "leave": "Andere deelnemer",
        "elsewhere": "Deze deelnemer is in een ander tabblad verdergegaan. Er is geen antwoord "
        "verloren gegaan.",
        "deleted": "De proefleider heeft de antwoorden van deze deelnemer verwijderd.",
        "noStorage": "Deze browser slaat de antwoorden niet op. De proefleider moet ze downloaden "
        "voordat dit tabblad wordt gesloten.",
        "experimenter": "Voor de proefleider",
        "password": "Wachtwoord, zoals gegeven door “hierjax human page”",
        "wrongPassword": "Dat is niet het wachtwoord.",
        "cancel": "Annuleren",
        "saved": "Opgeslagen in deze browser",
        "none": "Er zijn geen antwoorden opgeslagen.",
        "language": "Taal",
        "answered": "Opgaven gedaan",
        "damaged": "niet leesbaar",
        "otherSeed": "Open de pagina met seed {seed}.",
        "download": "Downloaden",
        "delete": "Verwijderen",
        "confirmDelete": "De gegevens van {code} verwijderen (antwoorden: {done})? Dit kan niet "
        "ongedaan worden gemaakt. Gedownloade bestanden worden niet verwijderd.",
        "close": "Vergrendelen voor de volgende deelnemer",
    },
}


def sentence(phrase: Phrase, language: str) -> str:
    """The instruction of one trial."""
    if language == "nl":
        ordinal = _DUTCH_ORDINALS[phrase.ordinal - 1]
        return f"Klik op de {ordinal} {_DUTCH[phrase.colour]} {_DUTCH[phrase.shape]}"
    return f"Click on the {ORDINALS[phrase.ordinal - 1]} {phrase.colour} {phrase.shape}"
