"""What Yedetore & Kim (2024) report, in their text, of the first word on `gen`."""

from hierjax.sequences.traits import Published
from hierjax.studies.questions.paper import Point

RESULTS = {
    Point("exp1", "form"): Published("0.05", 0.05),
    Point("exp1", "meaning"): Published("0.60", 0.60),
    Point("exp1", "original"): Published("like form"),
    Point("lm", "form"): Published("groks; wide spread"),
    Point("lm", "meaning"): Published("hierarchical sooner"),
    Point("lm", "form_tense"): Published("4 of 10 hierarchical"),
    Point("lm", "meaning_tense_first"): Published("above form_tense"),
    Point("lm", "meaning_tense_last"): Published("above form_tense"),
    Point("lm", "meaning_to_meaning"): Published("no gain"),
    Point("lm", "main_aux"): Published("hierarchical quickly"),
    Point("lm", "main_verb"): Published("no gain; wide spread"),
    Point("lm", "parse"): Published("wide spread"),
    # Eight seeds at 0, one at 0.43 and one at 0.67.
    Point("lm", "form_no_agr"): Published("0.11; 1 of 10 hierarchical", 0.11),
    Point("lm", "meaning_no_agr"): Published("hierarchical"),
    Point("seq2seq", "form"): Published("under 0.50"),
    Point("seq2seq", "meaning"): Published("mostly over 0.75"),
    Point("seq2seq", "form_tense"): Published("linear"),
    Point("seq2seq", "meaning_tense_first"): Published("above form_tense"),
    Point("seq2seq", "meaning_tense_last"): Published("above form_tense"),
    Point("seq2seq", "meaning_to_meaning"): Published("no gain"),
    Point("seq2seq", "main_aux"): Published("linear"),
    Point("seq2seq", "main_verb"): Published("linear"),
    Point("seq2seq", "parse"): Published("linear"),
}
