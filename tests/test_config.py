import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierjax import config
from hierjax.config.settings import SETTINGS
from hierjax.errors import InputError

PAPER = ["lm_form", "lm_meaning", "seq2seq_form", "seq2seq_meaning"]


def point(spec, **overrides):
    return config.load(spec, overrides).points[""]


@pytest.mark.parametrize("name", PAPER)
def test_the_papers_settings(name):
    made = point(name)
    assert f"{made.model.name}_{made.data.name}" == name
    assert (made.model.layers, made.model.width, made.model.heads) == (6, 512, 8)
    assert (made.train.steps, made.train.batch_size, made.train.learning_rate) == (300_000, 8, 1e-4)
    assert (made.train.warmup_steps, made.train.epsilon, made.train.clip_norm) == (10_000, 1e-7, 10)
    assert config.parse_seeds(made.seeds) == list(range(10))


def test_the_quickstart_is_the_two_small_encoder_decoders():
    plan = config.load("quickstart")
    assert plan.points == {name: point(f"seq2seq_{name}:small") for name in ("form", "meaning")}


@pytest.mark.parametrize("spec", ["lm_form:small", "lm_form.py:small", "configs/lm_form.py:small"])
def test_bundled_configs_are_found_from_any_folder(spec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = config.load(spec, {"model.width": "32"})
    assert plan.name == "lm_form_small"
    assert (plan.points[""].model.width, plan.points[""].model.heads) == (32, 4)


def test_an_existing_path_wins_and_may_have_presets_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "configs").mkdir()
    (tmp_path / "configs/lm_form.py").write_text(
        "def get_config(preset='7'):\n    return {'seeds': [1, int(preset)]}\n"
    )
    assert point("configs/lm_form.py").seeds == "1,7"
    assert point("configs/lm_form.py:9").seeds == "1,9"


def test_a_preset_does_not_undo_a_sweeps_axis(tmp_path):
    path = tmp_path / "widths.py"
    path.write_text(
        "from hierjax.config import defaults as get_config\n"
        "def get_sweep(): return {f'w{n}': {'model.width': n} for n in (8, 16)}\n"
    )
    points = config.load(f"{path}:small").points
    assert [(made.model.width, made.model.heads) for made in points.values()] == [(8, 4), (16, 4)]


@pytest.mark.parametrize(("preset", "overrides"), [(":small", {}), ("", {"model.width": 64})])
def test_points_that_differ_never_become_equal(tmp_path, preset, overrides):
    path = tmp_path / "widths.py"
    path.write_text(
        "from hierjax.config.settings import build\n"
        "def get_sweep(): return {f'w{n}': build({'model.width': n}) for n in (8, 16)}\n"
    )
    with pytest.raises(InputError, match="w8 and w16"):
        config.load(f"{path}{preset}", overrides)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("c = defaults()\n    c.model.widht = 3", r"line 4: .*widht"),
        ("return {'train': {'stpes': 3}}", "Did you mean 'train.steps'"),
        ("defaults()", "must return"),
        ("return (", "SyntaxError.*line 3"),
        ("return {}\ndef get_sweep(): return {'../up': {}}", "cannot name a folder"),
    ],
)
def test_faults_in_a_config_file_are_named(tmp_path, body, cause):
    path = tmp_path / "mine.py"
    path.write_text(f"from hierjax.config import defaults\ndef get_config():\n    {body}\n")
    with pytest.raises(InputError, match=rf"(?s)mine\.py.*{cause}"):
        config.load(str(path))


@pytest.mark.parametrize(
    ("text", "seeds"),
    [("0-3", [0, 1, 2, 3]), ("3", [3]), ("0,4,7", [0, 4, 7]), ("9, 1-2", [1, 2, 9])],
)
def test_seed_lists(text, seeds):
    assert config.parse_seeds(text) == seeds


def test_whole_numbers_may_be_written_as_scientists_do():
    steps = config.load("lm_form", {"train.steps": "3e5"}).points[""].train.steps
    assert (steps, type(steps)) == (300_000, int)


@given(st.sampled_from(list(SETTINGS)), st.text() | st.floats().map(str) | st.integers().map(str))
def test_any_override_gives_the_keys_type_or_a_message_that_names_the_key(key, text):
    try:
        made = config.load("lm_form", {key: text}).points[""]
    except InputError as error:
        assert key.removesuffix(f".{key.split('.')[-1]}" if "files" in key else "") in str(error)
    else:
        assert type(made[key]) is type(SETTINGS[key].default)


@pytest.mark.parametrize("spec", ["lm_form", "lm_form:small", "recurrent"])
def test_nested_overrides_equal_dotted_ones(spec):
    nested = config.load(spec, {"data": {"name": "tense", "seed": 3}})
    assert nested == config.load(spec, {"data.name": "tense", "data.seed": 3})
