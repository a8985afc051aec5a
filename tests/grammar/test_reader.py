import collections
import itertools
import random

import nltk
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hierjax.errors import InputError
from hierjax.grammar.bounded import Sampler
from hierjax.grammar.patterns import tree_pattern
from hierjax.grammar.pcfg import Rule
from hierjax.grammar.reader import read_grammar
from hierjax.grammar.trees import Tree


def read(text):
    return read_grammar(enumerate(text.split("\n"), 1), "g")


def draw(text, depth, count):
    sampler, rng = Sampler(read(text), depth), random.Random(0)
    return [sampler.sample(rng) for _ in range(count)]


def test_nltk_reads_the_same_rules():
    text = """# A comment
    %start S
    NP/x -> 'a' [.25] | "don't" NP/x [0.5] | \\
        [0.25]
    S -> NP/x V^2 '#' '|' [1.0]
    V^2 -> 'ö'[0.4]|S V^2 [0.6]"""
    ours, theirs = read(text).grammar, nltk.PCFG.fromstring(text)
    assert ours.start == str(theirs.start())
    assert list(ours.rules) == [
        Rule(str(rule.lhs()), tuple(map(str, rule.rhs())), rule.prob())
        for rule in theirs.productions()
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1\tN\tHund\n1\tN\tI\n1\tROOT\tN bellt .\t\n",
        '# Title\n1 ROOT N bellt . # Comment\n1e0  N  "Hund"\n0 N Katze\n1.0 N I',
        '"1"\t"ROOT"\t"N bellt ."\n1;N;Hund;\n1,N,I',
        "ROOT -> N 'bellt .'\nN -> 'Hund' # Comment\n  | 'I'",
        "%tags T1, AX\n1 ROOT T1 N AX bellt .\n1 N Hund T1\n1 N I",
        "Grammar with 3 productions (start state = ROOT)\n N -> 'Hund' | 'I'\n ROOT -> N 'bellt .'",
        "ROOT → N “bellt” '.'\nN->\u2018Hund' | „I“",
    ],
)
def test_spellings_of_one_grammar(text):
    grammar = read(text).grammar
    assert grammar.start == "ROOT"
    assert set(grammar.rules) == {
        Rule("ROOT", ("N", "bellt", ".")),
        Rule("N", ("Hund",)),
        Rule("N", ("I",)),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S -> Noun\n\nNoun -> Nuon", "g, line 3: undefined symbol Nuon.*mean 'Noun'"),
        ("1 S Det Noun\n1 Det the", "line 1: undefined symbol Noun"),
        ("1 S N\n1 N N_sg", "line 2: undefined symbol N_sg"),
        ("1 s np vp\n1 np we", "line 1: undefined symbol vp"),
        ("1 S Noun\n1 S Nuon\n1 Noun cat", "line 2: undefined symbol Nuon.*mean 'Noun'"),
        ("1 S P1 N\n1 N cat", "undefined symbol P1.*yields no word.*%tags P1"),
        ("%tags N\n1 S N\n1 N cat", "line 1: N is no tag, as line 3 rewrites it"),
        ("S -> NP[NUM=?n] VP[NUM=?n]", "line 1: the rule has features"),
        ("S -> V\nV[+AUX, -INV] -> 'can'", "line 2: the rule has features"),
        ("%start X\nS -> 'a'", "line 1: undefined symbol X"),
        *[(f"1 S a\n{w} S b", "line 2: bad weight") for w in "-1 nan inf 0,5 1e999 S".split()],
        ("1\tS\ta\n#REF!\tS\tb", "line 2: bad weight '#REF!'"),
        ("1,S,a , b", "more than three cells"),
        ("0 S a", "line 1: bad weights"),
        ("S -> 'a' [0.5] | 'b' [0.6]", "line 1: bad weights.*1.1"),
        ("S -> 'a' [1]\nS -> 'b'", "line 2: bad weight"),
        ("S -> 'a' [0.5] 'b' [0.5]", "line 1.*follows a weight"),
        ("S -> A | 'a'\nA -> B\nB -> B 'b'", "line 3: B has no way to end"),
        ("S -> 'S'", "both a word and a category"),
        ("S -> 'a", "line 1: unexpected"),
        ("1 S a\n1 S -> b", "line 2: '->'"),
        ('1\tS\t"a b"', "line 1.*has no place"),
        ("My grammar\nS -> 'a'", "line 1: expected a category and an arrow"),
        ("1 S" + " a" * 51, "over 50 symbols"),
        ("# Nothing", "holds no rules"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "doubtful"),
    [
        ("1 S Subject\n1 Subject Pronoun", ["Pronoun"]),
        ("1 S NP\n1 NP the N\n1 NP Name\n1 N cat", ["Name"]),
        ("1 S N\n1 N cat\n1 N dog\n1 N Plural", ["Plural"]),
        ("1 s np\n1 np det n\n1 np pronoun\n1 det a\n1 n cat", ["pronoun"]),
        ("1 S N\n1 N Hund\n1 N Katze", []),
        ('1 S N\n1 N cat\n1 N "Anna"', []),
    ],
)
def test_a_lone_symbol_that_may_be_a_category_is_doubted(text, doubtful):
    assert read(text).doubtful == doubtful


@pytest.mark.parametrize("word", ["can't", "'s", "rock'n'roll", "l'été"])
def test_an_apostrophe_within_single_quotes_is_part_of_the_word(word):
    assert read(f"S -> 'a' '{word}' 'b' | 'c'").grammar.rules[0].right == ("a", word, "b")


@pytest.mark.parametrize(
    ("text", "depth", "message"),
    [
        ("S -> A\nA -> B\nB -> 'b'", 2, "g, line 1: S has no way to end within.*depth 3"),
        ("S -> 'a'", 101, "out of range"),
        ("S -> S S S [0.9] | 'a' [0.1]", 100, None),
        ("S -> A A A\nA ->" + " B" * 20 + "\nB ->" + " 'b'" * 20, 3, "over 500 words"),
        ("".join(f"A{i} -> A{i + 1} A{i + 1}\n" for i in range(60)) + "A60 ->", 99, "nodes"),
    ],
)
def test_sampling_always_ends(text, depth, message):
    if message:
        with pytest.raises(InputError, match=message):
            draw(text, depth, 1)
    else:
        assert {len(tree.words()) % 2 for tree in draw(text, depth, 50)} == {1}


def test_the_bound_conditions_the_distribution():
    text = "S -> S S [0.6] | 'a' [0.4]"
    counts = collections.Counter(len(tree.words()) for tree in draw(text, 3, 5000))
    # By length, the probabilities of the five trees that are at most 3 deep.
    chances = {1: 0.4, 2: 0.6 * 0.4**2, 3: 2 * 0.6**2 * 0.4**3, 4: 0.6**3 * 0.4**4}
    sampler = Sampler(read(text), 3)
    assert sampler.count == 5
    expected = [5000 * chance / sum(chances.values()) for chance in chances.values()]
    assert stats.chisquare([counts[length] for length in chances], expected).pvalue > 0.01


def test_nodes_without_words_are_left_out():
    assert set(draw("S -> A A\nA -> 'a' |", 5, 50)) == {
        None,
        *(Tree("S", (Tree("A", (Tree("a"),)),) * count) for count in (1, 2)),
    }


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("S > b", True),
        ("A > B", False),
        ("A > A", False),
        ("* > * > a", True),
        ("A & !B", False),
        ("!S > B, A > a & B", True),
    ],
)
def test_tree_patterns(pattern, expected):
    (tree,) = draw("S -> A B\nA -> 'a'\nB -> 'b'", 2, 1)
    assert tree_pattern(pattern, set("SABab"))(tree) is expected


PIECES = "S A B a 'a' \"b\" ' -> | [ ] [0.5] [1] 1 0 -1 1e-30 # % start \\ \n \n \t".split(" ")
LINES = st.tuples(
    st.sampled_from(["S ->", "A ->", "1 S", "2 A", ""]), st.lists(st.sampled_from(PIECES))
).map(lambda line: " ".join([line[0], *line[1]]))


@settings(max_examples=100)
@given(st.text() | st.lists(LINES, max_size=4).map("\n".join))
def test_any_text_is_a_grammar_or_is_refused(text):
    try:
        (tree,) = draw(text, 4, 1)
    except InputError as error:
        assert str(error).startswith("g")
    else:
        assert tree is None or read(text).grammar.words.issuperset(tree.words())


RIGHT = st.lists(st.sampled_from(["S", "A", "b", "Öl", "n't", "."]), min_size=1, max_size=3)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("SA"), RIGHT.map(tuple)), max_size=6))
def test_printed_grammars_read_back(extra):
    rules = list(itertools.starmap(Rule, [("S", ("A",)), ("A", ("b",)), *extra]))
    for form in ("1\t{}\t{}", "{} -> {}"):
        text = "\n".join(
            form.format(left, " ".join(s if s in "SA" else f'"{s}"' for s in right))
            for left, right, _ in rules
        )
        assert list(read(text).grammar.rules) == rules
