"""Linear models, perceptrons, users' own and PyTorch's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from models.kernel import Loss, load_models
from models.parametric.layers import Layers
from models.parametric.packing import Packing
from tests.parametric import Regression, final_parameters
from tests.running import ACCEPTANCE, plan, record, small

QUICK = settings(max_examples=40, deadline=None, derandomize=True)


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return Regression(tmp_path_factory.mktemp("regression"))


@QUICK
@given(
    st.lists(st.integers(2, 4), min_size=2, max_size=4),
    st.sampled_from(["relu", "tanh"]),
    st.sampled_from(["squared", "huber", "logistic", "hinge"]),
    st.integers(0, 99),
)
def test_gradients_equal_finite_differences(sizes, activation, kind, seed):
    layers, loss, random = Layers(tuple(sizes), activation), Loss(kind), np.random.default_rng(seed)
    vectors, x = random.normal(size=(2, len(layers))), random.normal(size=(2, 5, sizes[0]))
    y, weights = np.eye(sizes[-1])[random.integers(sizes[-1], size=10)], random.random(10)

    def total(vectors):
        return loss.value(layers.predict(vectors, x).reshape(y.shape), y, weights).reshape(2, 5).sum(axis=1)

    found = layers.gradients(vectors, x, lambda f: loss.gradients(f.reshape(y.shape), y, weights).reshape(f.shape))
    differences = [(total(vectors + nudge) - total(vectors - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(layers))]
    np.testing.assert_allclose(found, np.transpose(differences), rtol=1e-6, atol=1e-6)


def test_weights_start_as_hes_and_biases_at_zero():
    first, second = np.split(Layers((200, 100, 50)).initial(np.random.default_rng(0)), [201 * 100])
    assert (first[:-100].var(), second[:-50].var()) == pytest.approx((2 / 200, 2 / 100), rel=0.05)
    assert not first[-100:].any() and not second[-50:].any()


@QUICK
@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([("float64", 0), ("float16", 1e-3), ("int8", 0.004)]))
def test_packing_keeps_the_largest_entries_to_its_precision(size, kept, precision):
    vectors, packing = (
        np.random.default_rng(size).normal(size=(3, size)) * [[0], [1], [100]],
        Packing(size, precision[0], kept),
    )
    smallest = np.sort(np.abs(vectors))[:, -min(kept, size), None]
    errors = np.abs(packing.unpack(packing.pack(vectors)) - np.where(np.abs(vectors) >= smallest, vectors, 0))
    assert (errors <= precision[1] * np.abs(vectors).max(axis=1, keepdims=True)).all()


class Line(sim.ParametricModel):
    layers: int = 1  # a user's field may have any name

    def initial(self, random):
        return np.zeros(self.inputs + 1)

    def predict(self, parameters, inputs):
        return inputs @ parameters[:-1] + parameters[-1]

    def gradient(self, parameters, inputs, slopes):
        return np.append(inputs.T @ slopes, slopes.sum())


@pytest.mark.parametrize("kind", ["dsgd", "gradient_tracking", "push_sum", "choco", "fedavg"])
def test_a_users_model_works_with_each_algorithm(task, kind):
    own, built_in = (task.run({"kind": kind, "model": model, "batch": 3}) for model in (Line(), "linear"))
    np.testing.assert_allclose(own, built_in, atol=1e-12)
    assert own.any()


def altered(**methods):
    return type("Altered", (Line,), methods | {"__module__": __name__})()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (altered(initial=lambda self, random: np.zeros((2, 2))), r"one flat vector .* shape \(2, 2\)"),
        (altered(initial=lambda self, random: np.zeros(9)), r"test_parametric_models.py:\d+: ValueError: matmul"),
        (altered(predict=lambda self, parameters, inputs: np.zeros((len(inputs), 2))), r"shape \(7, 1\)"),
        (altered(predict=lambda self, parameters, inputs: inputs[:, 0] * np.nan), "not all finite"),
        (altered(gradient=lambda self, parameters, inputs, slopes: slopes), r"parameters, \(2,\), and gave \(7, 1\)"),
        (altered(gradient=sim.ParametricModel.gradient), r"needs the methods"),
        ({"kind": "mlp", "hidden": [100_000, 100_000]}, "past the limit"),
    ],
)
def test_a_model_that_does_not_fit_is_refused_before_the_run(model, message):
    with pytest.raises(sim.InputError, match=f"(?s)sensors.learner.model.*{message}"):
        plan(small(sensors={"learner": {"kind": "dsgd", "model": model}}))


def test_a_wrong_gradient_is_warned_of():
    halved = altered(gradient=lambda *arguments: Line.gradient(*arguments) / 2)
    wrong, right = (plan(small(sensors={"learner": {"kind": "dsgd", "model": each}})) for each in (halved, Line()))
    assert ["finite difference" in " ".join(each.warnings) for each in (wrong, right)] == [True, False]


@pytest.mark.parametrize(
    ("learner", "message"), [({"batch": 4}, "Give it a `model`"), ({"model": "mlp", "remember": 2}, "Remove it")]
)
def test_fedavg_refuses_keys_that_it_would_ignore(learner, message):
    with pytest.raises(sim.InputError, match=message):
        plan(small(sensors={"learner": {"kind": "fedavg"} | learner}))


@pytest.mark.parametrize("model", ["linear", "mlp"])
@pytest.mark.parametrize(("spread", "size"), [(1e-4, 1), (1e3, 1e4), (1, 1e-3)])
def test_the_default_step_learns_at_any_scale_and_the_saved_models_predict(task, tmp_path, model, spread, size):
    rows = pd.read_csv(task.path).eval(f"y = {size} * (50 + 2 * u - v)").eval(f"u = {spread} * u + 7")
    rows.to_csv(tmp_path / "scaled.csv", index=False)
    scenario = task.scenario({"kind": "dsgd", "model": model, "step": None, "batch": 4}, rounds=300)
    result = sim.run(scenario, {"data.source": tmp_path / "scaled.csv"}, out=tmp_path / "out", report=False)
    models = load_models(tmp_path / "out")
    errors = [np.mean((models[str(name)].predict(own) - own["y"]) ** 2) for name, own in rows.groupby("s")]
    assert result.values["sensors.site_mse"] == pytest.approx(np.mean(errors), rel=1e-6)
    assert np.mean(errors) < 0.05 * rows["y"].var()


@pytest.mark.parametrize("kind", ["dsgd", "gradient_tracking"])
@pytest.mark.parametrize("hidden", [32, 300])
def test_the_default_step_is_stable_for_any_width(kind, hidden):
    made = record(small(sensors={"learner": {"kind": kind, "model": {"kind": "mlp", "hidden": hidden}}}))
    errors = made.series["sensors.site_mse"][1]
    assert errors[-1] < errors[0] and max(errors) < 1.2 * errors[0]


def test_the_kernel_optimum_is_no_yardstick_for_a_model():
    planned = plan(small(sensors={"learner": "dsgd", "reference": True}))
    assert "sensors.optimum" not in planned.metrics and "no optimum" in " ".join(planned.warnings)


def test_a_random_start_far_from_small_targets_is_no_divergence(task, tmp_path):
    pd.read_csv(task.path).eval("y = y / 1e4").to_csv(tmp_path / "small.csv", index=False)
    assert task.run({"kind": "dsgd", "model": "mlp", "step": 0.01}, {"data.source": tmp_path / "small.csv"}).any()


def test_a_step_that_is_too_long_is_reported_as_divergence(task):
    with pytest.raises(sim.Diverged, match=r"a smaller sensors\.learner\.step than 5"):
        task.run({"kind": "dsgd", "model": "mlp", "step": 5.0, "local_steps": 30})


@pytest.mark.parametrize(("step", "dies"), [(0.3, True), (0.01, False), (None, False)])
def test_relus_that_a_long_step_has_killed_are_named_as_the_cause(tmp_path, step, dies):
    rows = pd.read_csv(ACCEPTANCE / "digits/digits.csv.gz")[:300]
    (16 * rows).assign(digit=rows["digit"]).to_csv(tmp_path / "raw.csv", index=False)
    data = {"source": tmp_path / "raw.csv", "inputs": "p*", "label": "digit", "stations": 4}
    made = record(
        {"duration": 60, "data": data, "sensors": {"learner": {"kind": "dsgd", "model": "mlp", "step": step}}}
    )
    assert (made.summary["sensors.site_accuracy"] < 0.3) == dies
    assert any("ReLUs have died" in warning for warning in made.about["warnings"]) == dies


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loss", "accuracy", "within"), [(0, 0.942, 0.03), (0.3, 0.936, 0.03), (0.8, 0.89, 0.05), (1, 0.21, 0.03)]
)
def test_digits(loss, accuracy, within):
    runs = [
        record(ACCEPTANCE / "digits/scenario.yaml", {"seed": seed, "network.link.loss": loss}) for seed in range(1, 6)
    ]
    assert np.mean([made.summary["sensors.site_accuracy"] for made in runs]) == pytest.approx(accuracy, abs=within)


def torch_model(build):
    return type("Net", (sim.TorchModel,), {"module": build, "__module__": __name__})()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["dsgd", "fedavg"])
def test_a_pytorch_module_agrees_with_mlp(task, kind):
    torch = pytest.importorskip("torch", reason="needs the extra `torch`")
    mlp = {"kind": "mlp", "hidden": 4}
    start = task.run({"kind": "dsgd", "model": mlp, "step": 1e-300}, rounds=1)[0]
    # PyTorch keeps a row of weights for each output, where `mlp` keeps one for each input.
    order = np.r_[np.arange(8).reshape(2, 4).T.ravel(), np.arange(8, 17)]

    def module(self):
        net = torch.nn.Sequential(torch.nn.Linear(self.inputs, 4), torch.nn.ReLU(), torch.nn.Linear(4, 1)).double()
        torch.nn.utils.vector_to_parameters(torch.tensor(start[order]), net.parameters())
        return net

    theirs, ours = (task.run({"kind": kind, "model": model, "batch": 3}) for model in (torch_model(module), mlp))
    np.testing.assert_allclose(theirs, ours[:, order], atol=1e-12)
    assert np.abs(ours - start).max() > 0.1


@pytest.mark.slow
def test_pytorch_runs_on_one_thread_and_is_left_as_it_was(task):
    torch = pytest.importorskip("torch", reason="needs the extra `torch`")
    before, during = torch.get_num_threads(), set()

    def module(self):
        net = torch.nn.Linear(2, 1)
        net.register_forward_hook(lambda *arguments: during.add(torch.get_num_threads()))
        return net

    task.run({"kind": "dsgd", "model": torch_model(module)}, rounds=1)
    assert (during, torch.get_num_threads()) == ({1}, before)


@pytest.mark.slow
def test_pytorch_modules_repeat_and_their_mistakes_are_named(task):
    nn = pytest.importorskip("torch", reason="needs the extra `torch`").nn

    def run(build, seed=0):
        return record(task.scenario({"kind": "dsgd", "model": torch_model(build)}, rounds=3), {"seed": seed})

    def frozen(self):
        return nn.Sequential(nn.Linear(2, 5).requires_grad_(False), nn.Dropout(), nn.Linear(5, 1))

    first, again, other = run(frozen), run(frozen), run(frozen, seed=1)
    assert final_parameters(first).shape == (6, 6)
    assert first.summary == again.summary != other.summary
    assert "Dropout" in " ".join(first.about["warnings"])
    for build, message in [
        (lambda self: nn.Linear(9, 1), "cannot take rows of 2 inputs"),
        (lambda self: nn.Linear(2, 3), r"must have the shape \(7, 1\), and are \(7, 3\)"),
        (lambda self: nn.BatchNorm2d(2), "cannot take rows of 2 inputs.*expected 4D"),
        (lambda self: nn.Sequential(nn.Linear(2, 1), nn.Flatten(2)), "cannot take rows of 2 inputs.*out of range"),
        (lambda self: nn.LazyLinear(1), "lazy layer"),
        (lambda self: nn.ReLU(), "no parameter to train"),
        (lambda self: None, "must return a torch.nn.Module"),
    ]:
        with pytest.raises(sim.InputError, match=message):
            run(build)


@pytest.mark.parametrize("kind", ["dsgd", "fedavg"])
@pytest.mark.parametrize(
    ("learner", "key"),
    [({"model": {"kind": "mlp", "hidden": [10**5, 10**5]}}, "model"), ({"model": "linear", "batch": 10**9}, "batch")],
)
def test_too_many_numbers_are_refused_before_any_row_is_made(monkeypatch, kind, learner, key):
    monkeypatch.setattr("sim.data.synthetic.Field.rows", lambda *arguments: pytest.fail("rows were made"))
    with pytest.raises(sim.InputError, match=rf"sensors.learner.{key}: .* past the limit"):
        sim.run({"duration": 1, "data": {"synthetic": {"nodes": 6}}, "sensors": {"learner": {"kind": kind, **learner}}})
