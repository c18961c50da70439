"""A PyTorch module as a model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cached_property
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import model_validator

from models.arrays import Floats
from sim.learners.parametric import ParametricModel
from sim.settings.errors import InputError
from sim.settings.plugins import blaming_plugins, broken
from sim.settings.warning import warn


@contextmanager
def _one_thread() -> Iterator[None]:
    """One sensor's batch is too little to share out, and threads that wait for a busy core cost several times more."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class TorchModel(ParametricModel):
    """A subclass writes `module`. It runs on one core, in float64 and in evaluation mode."""

    def module(self) -> Any:
        """A new `torch.nn.Module` from rows of `self.inputs` numbers to `self.outputs`. Its draws are seeded."""
        raise NotImplementedError

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if type(self).module is TorchModel.module:
            raise ValueError(f"{type(self).__name__} needs a method module().")
        if find_spec("torch") is None:
            raise ValueError("This model needs PyTorch. Install it with: pip install 'shoalsim[torch]'")
        return self

    def initial(self, random: np.random.Generator) -> ArrayLike:
        import torch

        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(int(random.integers(2**63)))
            module = self.module()
        if not isinstance(module, torch.nn.Module):
            raise broken(self.module, f"must return a torch.nn.Module, and returned {module!r:.60}")
        if any(map(torch.nn.parameter.is_lazy, module.parameters())):
            raise broken(self.module, "gave a module with a lazy layer. Give its size, from self.inputs")
        # What is not trained, such as a frozen layer, stays as it is drawn here.
        self._net[:] = [module := deepcopy(module).to("cpu", torch.float64).eval()]
        if not (trained := self._trained(module)):
            raise broken(self.module, "gave a module with no parameter to train")
        return np.asarray(torch.nn.utils.parameters_to_vector(trained).detach())

    def predict(self, parameters: Floats, inputs: Floats) -> ArrayLike:
        import torch

        with torch.no_grad():
            return np.asarray(self._forward(parameters, inputs).numpy())

    def gradient(self, parameters: Floats, inputs: Floats, slopes: Floats) -> ArrayLike:
        import torch

        with torch.enable_grad():
            outputs, trained = self._forward(parameters, inputs), self._trained(self._net[0])
            parts = torch.autograd.grad(outputs, trained, torch.tensor(slopes), materialize_grads=True)
        return np.concatenate([part.numpy().ravel() for part in parts])

    @_one_thread()
    def _predict_all(self, parameters: Floats, inputs: Floats) -> Floats:
        return super()._predict_all(parameters, inputs)

    @_one_thread()
    def _gradients(self, parameters: Floats, inputs: Floats, slopes_at: Callable[[Floats], Floats]) -> Floats:
        return super()._gradients(parameters, inputs, slopes_at)

    def _caution(self) -> None:
        """Warn of layers that would act otherwise in training."""
        names = {type(layer).__name__ for layer in self._net[0].modules()}
        if idle := sorted(name for name in names if "Dropout" in name or "BatchNorm" in name):
            warn(
                f"The module runs in evaluation mode, where {' and '.join(idle)} neither drop anything nor use a "
                "batch's statistics. LayerNorm and GroupNorm act the same in both modes."
            )

    @cached_property
    def _net(self) -> list[Any]:
        """Holds the one module into which each sensor's parameters are loaded in turn."""
        return []

    @staticmethod
    def _trained(module: Any) -> list[Any]:
        return [tensor for tensor in module.parameters() if tensor.requires_grad]

    def _forward(self, parameters: Floats, inputs: Floats) -> Any:
        import torch

        module, rows = self._net[0], len(inputs)
        torch.nn.utils.vector_to_parameters(torch.tensor(parameters), self._trained(module))
        try:
            with blaming_plugins():  # if the module has a `forward` of the user's
                outputs = module(torch.tensor(inputs))
        except (RuntimeError, ValueError, IndexError, TypeError, AssertionError) as error:
            raise InputError(f"The module cannot take rows of {self.inputs} inputs, in float64: {error}") from error
        shapes = [(rows, self.outputs), *([(rows,)] if self.outputs == 1 else [])]
        if not isinstance(outputs, torch.Tensor) or outputs.shape not in shapes:
            gave = tuple(outputs.shape) if isinstance(outputs, torch.Tensor) else f"a {type(outputs).__name__}"
            raise broken(self.module, f"gave a module whose outputs must have the shape {shapes[0]}, and are {gave}")
        return outputs.reshape(rows, self.outputs)
