"""Saved fits. The files in tests/saved were written by each version of the format, and must never be changed."""

import datetime as dt
import json
import os
import pickle
import random
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeskit as bk
from bayeskit import distributions as dist
from tests.families import CASES, assert_same_fit, every_case
from tests.priors.test_exact import under

SAVED = Path(__file__).parents[1] / "saved"
FILES = sorted(SAVED.glob("v*/*.json"))
EARLIER_DEFAULTS = [
    path for path in FILES if path.parent.name == "v1" and json.loads(path.read_text())["model"]["prior"] is None
]
PENGUINS = bk.datasets.penguins()
GAUSSIAN = bk.GaussianUnknownVariance()
PRIORS = {
    "point": dist.PointMass(0.3),
    "mixture": dist.Mixture([dist.PointMass(0.3), dist.Beta(1, 2), dist.Beta(5, 1)], [0.1, 0.7, 0.3]),
    "truncated": dist.Truncated(dist.Beta(1, 1), high=0.5),
    "scipy": stats.triang(0.3, scale=0.9),
    "hierarchical": "hierarchical",
}


def over_files(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: f"{path.parent.name}-{path.stem}")


@pytest.fixture
def reloaded(tmp_path):
    def save_and_load(fit):
        fit.save(tmp_path / "fit.json")
        return bk.load(tmp_path / "fit.json")

    return save_and_load


@every_case
@pytest.mark.parametrize("default", [False, True])
def test_a_loaded_fit_is_the_same_and_goes_on(case, default, reloaded):
    case, data = case.default if default else case, case.data(40)
    fit = case.fit(data[:25], by="group")
    loaded = reloaded(fit)
    assert_same_fit(loaded, fit, 0)
    assert repr(loaded) == repr(fit)
    assert_same_fit(reloaded(fit[1]), fit[1], 0)
    for more in (loaded.update(data[25:]), loaded.merge(case.fit(data[25:], by="group"))):
        assert_same_fit(more, case.fit(data, by="group"), 1e-8)
    assert (
        bk.compare({"loaded": loaded, "pooled": case.fit(data[:25])}).table.log_evidence["loaded"] == fit.log_evidence
    )
    if not default:
        assert reloaded(case.fit(data[:0], by="group")).update(data).n == 40


@pytest.mark.parametrize("kind", PRIORS)
def test_every_kind_of_prior_is_kept(kind, reloaded):
    case = under(CASES[2], PRIORS[kind])
    fit = case.fit(data := case.data(12), by="group")
    for each in (fit, fit[0], fit.new_group()):
        assert reloaded(each).log_evidence == each.log_evidence
    assert reloaded(fit).merge(fit).log_evidence == pytest.approx(fit.update(data).log_evidence)


@pytest.mark.parametrize(
    "keys",
    [
        pd.array([2**62, 2**62 + 1, None]),
        np.array([2**64 - 1, 1, 2], np.uint64),
        [0.1, np.inf, np.nan],
        ["nan", None, 'é "$\n'],
        [True, False, None],
        [1, "a", (2, "b")],
        pd.to_datetime(
            ["2024-10-27 00:30", "2024-10-27 01:30:00.000000001", None], utc=True, format="ISO8601"
        ).tz_convert("Europe/Paris"),
        pd.to_datetime(["2024-01-01T00:00+05:30"] * 3),
        [dt.date(1999, 1, 2)] * 3,
        [dt.time(9, 30)] * 3,
        pd.to_timedelta([1, 2, None], unit="D"),
        pd.period_range("2024-01", periods=3, freq="M"),
        pd.cut([1, 5, 9], 3),
        pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=True),
        [Decimal("0.10"), Decimal(2), None],
        [b"a", b"\xff", None],
    ],
    ids=lambda keys: type(keys[0]).__name__,
)
def test_keys_and_labels_keep_their_types(keys, reloaded):
    data = pd.DataFrame(
        {"y": [1.0, 2, 4], ("odd", 1): pd.Series(keys, dtype=object if isinstance(keys, list) else None)}
    )
    data = pd.concat([data, data.assign(y=data.y**2 + 1)], ignore_index=True)
    for fit in (GAUSSIAN.fit(data, "y", by=[("odd", 1)]), bk.DirichletMultinomial().fit(data, ("odd", 1))):
        pd.testing.assert_frame_equal(reloaded(fit).summary(), fit.summary(), check_exact=True)
        pd.testing.assert_frame_equal(
            reloaded(fit).update(data).summary(), fit.update(data).summary(), check_exact=True
        )


@pytest.mark.parametrize(
    "terms",
    [
        ".",
        "scale(year) * sex",
        "poly(bill_depth_mm, 2) + C(island, contr.sum)",
        "bs(bill_depth_mm, df=4) + cr(bill_length_mm, df=3, constraints='center')",
    ],
)
def test_a_formula_is_kept_as_typed_with_its_constants(terms, reloaded, tmp_path):
    fit = bk.LinearRegression().fit(PENGUINS, f"body_mass_g  ~ {terms}")
    pd.testing.assert_frame_equal(reloaded(fit).predict(PENGUINS[4:9]), fit.predict(PENGUINS[4:9]), check_exact=True)
    assert json.loads((tmp_path / "fit.json").read_text())["formula"]["text"] == f"body_mass_g  ~ {terms}"


@over_files(FILES)
def test_files_of_every_version_open(path, reloaded):
    """Each has the evidence and the posterior medians that it had when it was written, also once it is saved again."""
    opened, expected = bk.load(path), pd.read_csv(path.parent / "expected.csv", index_col=0).loc[[path.stem]]
    assert f"v{json.loads(path.read_text())['version']}" == path.parent.name
    for fit in (opened, reloaded(opened), pickle.loads(pickle.dumps(opened))):
        assert fit.log_evidence == pytest.approx(expected["log_evidence"].iloc[0], abs=1e-8 + fit.log_evidence_error)
        is_numerical = fit.log_evidence_error and not fit.inference.is_default
        np.testing.assert_allclose(fit.summary()["median"], expected["median"], rtol=1e-3 if is_numerical else 1e-9)
        assert fit.has_earlier_default == (path in EARLIER_DEFAULTS)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_every_model_has_a_file_that_knows_its_data(version):
    old = bk.load(SAVED / version / "formula.json").with_prior(None)
    assert bk.compare({"old": old, "new": GAUSSIAN.fit(PENGUINS.dropna(), "body_mass_g")}).best == "old"
    models = {type(bk.load(path).model) for path in (SAVED / version).glob("*.json")}
    assert models == {type(case.model) for case in CASES}


@over_files(EARLIER_DEFAULTS)
def test_an_earlier_default_is_refused_beside_todays(path):
    old = bk.load(path)
    assert "an earlier release's default" in repr(old)
    assert bk.compare({"a": old, "b": old}).probability.tolist() == [0.5, 0.5]
    with pytest.raises(bk.ComparisonError, match=r"'old' keeps.*with_prior\(None\)"):
        bk.compare({"new": old.with_prior(None), "old": old})


def test_an_earlier_default_gives_way_at_an_update():
    old, rows = bk.load(SAVED / "v1" / "keys.json"), {"body_mass_g": [4e3], "id": [2**62]}
    rows["day"] = old.groups.get_level_values("day")[:1]
    new = old.with_prior(None)
    for got, expected in [
        (old.update(rows), new.update(rows)),
        (old.merge(old), new.merge(new)),
        (new.merge(old), new.merge(new)),
    ]:
        assert not got.has_earlier_default
        assert_same_fit(got, expected, 0)
    assert new.log_evidence != old.log_evidence


@every_case
def test_a_default_and_its_groups_are_kept_with_what_they_borrow(case, reloaded, tmp_path):
    data = case.data(21, groups=2).assign(group=[0, 1] * 10 + [2])
    fit = case.default.fit(data, by="group")
    for each in (fit, fit[0], fit[2], case.default.fit(data)):
        for copy in (reloaded(each), pickle.loads(pickle.dumps(each))):
            assert repr(copy) == repr(each)
            pd.testing.assert_frame_equal(copy.update(data[:4]).summary(), each.update(data[:4]).summary())
    assert json.loads((tmp_path / "fit.json").read_text())["version"] == 2


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "fit.json").write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match=r"No space.*fit\.json"):
        GAUSSIAN.fit([1.0, 2]).save(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("fit.json", "old")]


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="only root can give a file away")
def test_overwriting_keeps_the_owner_and_the_mode(tmp_path):
    (path := tmp_path / "fit.json").write_text("old")
    os.chown(path, 1234, 5678)
    path.chmod(0o640)
    GAUSSIAN.fit([1.0, 2]).save(path)
    assert (path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o777) == (1234, 5678, 0o640)
    assert bk.load(path).n == 2


@pytest.mark.skipif(not hasattr(os, "geteuid"), reason="files have no numbered owner")
def test_a_file_whose_owner_cannot_be_copied_is_written_in_place(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(1, "Refused")

    def stat(self, **options):  # as if the file were another user's
        found = os.stat(self, **options)
        return os.stat_result((*found[:4], found.st_uid + (self.name == "fit.json"), *found[5:]))

    (path := tmp_path / "fit.json").write_text("old" * 5000)
    inode = path.stat().st_ino
    monkeypatch.setattr(Path, "stat", stat)
    monkeypatch.setattr(os, "fchown", refuse)
    GAUSSIAN.fit([1.0, 2]).save(path)
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(OSError, match="Refused"):
        GAUSSIAN.fit([1.0, 2, 4]).save(path)
    assert (bk.load(path).n, path.stat().st_ino, list(tmp_path.iterdir())) == (2, inode, [path])


class Custom(stats.rv_continuous):
    def _pdf(self, x):
        return 2 * x


@pytest.mark.parametrize(
    "make",
    [
        lambda: GAUSSIAN.fit([1.0, 2], by=[frozenset("a"), frozenset("a")]),
        lambda: bk.BetaBernoulli(prior=Custom(a=0, b=1, name="beta")()).fit([1]),
    ],
)
def test_what_could_not_be_loaded_is_not_saved(make, tmp_path):
    with pytest.raises(bk.BayeskitError, match="cannot be saved"):
        make().save(tmp_path / "fit.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "cut short"),
        (lambda text: "", "not a saved fit"),
        (lambda text: "y,x\n1,2", "not a saved fit"),
        (lambda text: '{"a": 1}', "not a fit that bayeskit saved"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "newer"),
        (lambda text: text.replace('"statistic"', '"other"'), "damaged: it lacks 'statistic'"),
        (lambda text: text.replace('"LinearRegression"', '"load"'), "no model 'load'"),
        (lambda text: text.replace('"body_mass_g ~', "\"I(open('MARK', 'w').write(y)) ~ . +"), "not allowed"),
    ],
)
def test_a_bad_file_is_named_and_runs_nothing(change, message, tmp_path):
    text = change((SAVED / "v1" / "formula.json").read_text()).replace("MARK", str(tmp_path / "ran"))
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(bk.BayeskitError, match=f"bad.json.*{message}"):
        bk.load(tmp_path / "bad.json")
    assert not (tmp_path / "ran").exists()


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@over_files(FILES)
def test_a_changed_value_gives_a_fit_or_a_clear_error(path, tmp_path):
    chance, refused = random.Random(path.stem), 0
    for _ in range(int(os.environ.get("BAYESKIT_FUZZ", 15))):
        document = json.loads(path.read_text())
        node, key = chance.choice(list(places(document)))
        node[key] = chance.choice(
            [None, -1, 0, 0.5, 1e308, 10**30, "", "x", True, [], [[]], {}, [node[key]], {"float": "nan"}]
        )
        (tmp_path / "fit.json").write_text(json.dumps(document))
        try:
            fit = bk.load(tmp_path / "fit.json")
            assert "rows" in repr(merged := fit.merge(fit))
            assert not np.isnan(merged.log_evidence)
        except bk.BayeskitError:
            refused += 1
    assert refused
